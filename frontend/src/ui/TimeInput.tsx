import { TextInput, type TextInputProps } from "@mantine/core";
import { isTime, TIME_HINT } from "../lib/time";

interface Props extends Omit<TextInputProps, "onChange"> {
  /** As it was typed. Send it through `readTime`. */
  value: string;
  onChange: (text: string) => void;
}

export function TimeInput({ onChange, ...props }: Props) {
  return (
    <TextInput
      error={!isTime(props.value) && TIME_HINT}
      onChange={({ currentTarget }) => onChange(currentTarget.value)}
      {...props}
    />
  );
}
