/** Inputs that each read and write one place in a manifest, and show the server's error for it. */
import {
  ActionIcon,
  Autocomplete,
  Box,
  Button,
  type ComboboxData,
  Select,
  TextInput,
  type TextInputProps,
} from "@mantine/core";
import { Plus, X } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { readTime } from "../../lib/time";
import type { Field } from "../../manifests/field";
import { resolve } from "../../manifests/scalars";
import classes from "../../ui/Page.module.css";
import own from "./inputs.module.css";

interface InputProps extends Omit<TextInputProps, "value" | "onChange"> {
  field: Field;
  /** Writes what was typed, where the plain `field.set` will not do. */
  write?: (text: string) => void;
  /** A time that is typed as the pages show it, such as 00:10:00, is written as a duration. */
  takesTime?: boolean;
}

/** From focus to blur, each keystroke edits the text as it was before the first of them. */
export function useTyping(field: Field, write: (text: string) => void, shown = field.text) {
  // What is half typed, such as "0.", must not be replaced by how it was read.
  const [typed, setTyped] = useState<string>();
  const edit = useRef<(text: string) => void>(undefined);
  return {
    value: typed ?? shown,
    type(text: string) {
      if (!edit.current) {
        const replaceLast = field.replacingEdits();
        edit.current = (latest) =>
          replaceLast(() => latest.trim() !== shown.trim() && write(latest.trim()));
      }
      setTyped(text);
      edit.current(text);
    },
    onBlur() {
      edit.current = undefined;
      setTyped(undefined);
    },
  };
}

export const setOrClear = (field: Field, value: unknown) =>
  value === undefined || value === "" ? field.clear() : field.set(value);

/** Text that stays a string, whatever it looks like. Emptying it removes the field. */
export function StringInput({ field, write, takesTime, ...props }: InputProps) {
  const { type, ...typing } = useTyping(field, (typed) => {
    const text = (takesTime && readTime(typed)) || typed;
    if (write) write(text);
    else setOrClear(field, text);
  });
  return (
    <TextInput
      size="xs"
      autoComplete="off"
      spellCheck={false}
      error={field.error}
      onChange={({ currentTarget }) => type(currentTarget.value)}
      {...typing}
      {...props}
    />
  );
}

export const numberOrText = (text: string) =>
  /^-?(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : text || undefined;

/** As `numberOrText`, but a long integer keeps all its digits. */
export const amountOf = (text: string) =>
  /^-?[1-9]\d{15,}$/.test(text) ? resolve(text) : numberOrText(text);

/** A count, a quantity or a duration: a number if it reads as one. */
export function AmountInput(props: InputProps) {
  const write = (text: string) => setOrClear(props.field, amountOf(text));
  return <StringInput takesTime write={write} {...props} />;
}

interface ChoiceProps {
  label: string;
  value: string;
  data: ComboboxData;
  onChange: (value: string) => void;
  error?: string;
}

export function Choice({ onChange, ...props }: ChoiceProps) {
  return <Select size="xs" onChange={(value) => value !== null && onChange(value)} {...props} />;
}

interface SuggestingProps extends Pick<InputProps, "field" | "write" | "placeholder" | "disabled"> {
  label: string;
  data: string[];
  /** What to show, where that is not the field's own text. */
  shown?: string;
}

/** Free text, with likely values on offer. */
export function Suggesting({ field, write, shown, data, ...props }: SuggestingProps) {
  const { type, ...typing } = useTyping(field, write ?? ((text) => field.set(text)), shown);
  return (
    <Autocomplete
      size="xs"
      error={field.error}
      data={data}
      limit={50}
      // A complete value would otherwise filter out every alternative to itself.
      filter={data.includes(typing.value) ? ({ options }) => options : undefined}
      comboboxProps={{ width: "max-content", position: "bottom-start" }}
      onChange={type}
      {...typing}
      {...props}
    />
  );
}

/** Inputs side by side. `columns` is a CSS grid template; by default they share the width. */
export function Row({ columns, children }: { columns?: string; children: ReactNode }) {
  const tracks = (columns ?? "1fr 1fr 1fr 1fr").replace(/[\d.]+fr/g, "minmax(0, $&)");
  return (
    <Box className={classes.row} __vars={{ "--columns": tracks }}>
      {children}
    </Box>
  );
}

/** Ends a `Row` of labelled inputs, level with their boxes. */
export function RemoveButton({ label, onClick }: { label: string; onClick: () => void }) {
  return (
    <ActionIcon
      data-edits
      variant="subtle"
      color="gray"
      className={own.remove}
      aria-label={label}
      onClick={onClick}
    >
      <X size={15} />
    </ActionIcon>
  );
}

export function AddButton({ children, onClick }: { children: string; onClick: () => void }) {
  return (
    <Button
      data-edits
      variant="subtle"
      size="compact-xs"
      leftSection={<Plus size={13} />}
      style={{ alignSelf: "flex-start" }}
      onClick={onClick}
    >
      {children}
    </Button>
  );
}
