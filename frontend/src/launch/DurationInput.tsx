import { TextInput, type TextInputProps } from "@mantine/core";
import { parseDurationMs } from "../manifests/units";

/** Empty counts too: it means the default. */
export const isDuration = (text: string) => text === "" || parseDurationMs(text) !== undefined;

interface Props extends Omit<TextInputProps, "onChange"> {
  value: string;
  onChange: (text: string) => void;
}

export function DurationInput({ onChange, ...props }: Props) {
  return (
    <TextInput
      error={!isDuration(props.value) && "Write it as 90s, 1h30m or 7d"}
      onChange={({ currentTarget }) => onChange(currentTarget.value.trim())}
      {...props}
    />
  );
}
