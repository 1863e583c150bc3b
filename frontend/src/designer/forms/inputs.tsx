/** Inputs that each read and write one place in a manifest, and show the server's error for it. */
import {
  ActionIcon,
  Autocomplete,
  Box,
  Button,
  type ComboboxData,
  Select,
  TagsInput,
  TextInput,
  type TextInputProps,
} from "@mantine/core";
import { Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { readTime } from "../../lib/time";
import type { Field } from "../../manifests/field";
import { asList, asRecord, asText, dig } from "../../manifests/values";
import classes from "../../ui/Page.module.css";

/** A `Field`, or something that stands between one and its input. */
export interface Editable {
  text: string;
  error?: string;
  set(value: unknown): void;
}

interface InputProps extends Omit<TextInputProps, "value" | "onChange"> {
  field: Editable;
  /** Writes what was typed, where the plain `field.set` will not do. */
  write?: (text: string) => void;
  /** A time that is typed as the pages show it, such as 00:10:00, is written as a duration. */
  takesTime?: boolean;
}

/** Text that stays a string, whatever it looks like. Emptying it removes the field. */
export function StringInput({ field, write, takesTime, ...props }: InputProps) {
  // What is half typed, such as "0.", must not be replaced by how it was read.
  const [typed, setTyped] = useState<string>();
  return (
    <TextInput
      size="xs"
      autoComplete="off"
      spellCheck={false}
      value={typed ?? field.text}
      error={field.error}
      onChange={({ currentTarget: { value } }) => {
        setTyped(value);
        const text = (takesTime && readTime(value)) || value.trim();
        if (write) write(text);
        else field.set(text || undefined);
      }}
      onBlur={() => setTyped(undefined)}
      {...props}
    />
  );
}

export const numberOrText = (text: string) =>
  /^-?(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : text || undefined;

/** A count, a quantity or a duration: a number if it reads as one. */
export function AmountInput(props: InputProps) {
  return <StringInput takesTime write={(text) => props.field.set(numberOrText(text))} {...props} />;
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

/** Free text, with likely values on offer. */
export function Suggesting({
  label,
  field,
  data,
}: {
  label: string;
  field: Editable;
  data: string[];
}) {
  return (
    <Autocomplete
      size="xs"
      label={label}
      value={field.text}
      error={field.error}
      data={data}
      limit={50}
      // A complete value would otherwise filter out every alternative to itself.
      filter={data.includes(field.text) ? ({ options }) => options : undefined}
      comboboxProps={{ width: "max-content", position: "bottom-start" }}
      onChange={(text) => field.set(text)}
    />
  );
}

interface TagsProps {
  field: Field;
  label: string;
  placeholder: string;
}

function Tags(props: TagsProps & { tags: string[]; write: (tags: string[]) => unknown }) {
  const { field, label, placeholder, tags, write } = props;
  return (
    <TagsInput
      size="xs"
      label={label}
      placeholder={tags.length ? undefined : `e.g. ${placeholder}`}
      splitChars={[",", " "]}
      value={tags}
      error={field.error}
      onChange={(next) => field.set(next.length ? write(next) : undefined)}
    />
  );
}

export function ListInput(props: TagsProps) {
  return <Tags {...props} tags={asList(props.field.value).map(asText)} write={(tags) => tags} />;
}

/** Labels, as `key=value`. */
export function PairsInput(props: TagsProps) {
  const tags = Object.entries(asRecord(props.field.value)).map(
    ([key, value]) => `${key}=${asText(value)}`,
  );
  const toPair = (tag: string) => [tag.split("=", 1)[0], tag.split("=").slice(1).join("=")];
  return <Tags {...props} tags={tags} write={(next) => Object.fromEntries(next.map(toPair))} />;
}

function spellTaint(taint: unknown): string {
  if (typeof taint === "string") return taint;
  const [key, value, effect] = ["key", "value", "effect"].map((name) => asText(dig(taint, name)));
  return `${key || "*"}${value && `=${value}`}${effect && `:${effect}`}`;
}

function readTaint(tag: string) {
  const [, key, value, effect] = /^([^=:]*)(?:=([^:]*))?(?::(.*))?$/.exec(tag) ?? [];
  return { key, value, effect };
}

/** Taints or tolerations, as kubectl spells them: `key=value:Effect`. */
export function TaintsInput({ tolerations, ...props }: TagsProps & { tolerations?: boolean }) {
  const written = asList(props.field.value);
  const create = (tag: string) => {
    const { key, value, effect } = readTaint(tag);
    if (!tolerations) return { key, value, effect: effect ?? "NoSchedule" };
    return {
      key: key === "*" ? undefined : key,
      operator: value ? "Equal" : "Exists",
      value,
      effect,
    };
  };
  // An entry that stays is kept whole: a tag does not show all that it can hold.
  const write = (tags: string[]) =>
    tags.map((tag) => written.find((each) => spellTaint(each) === tag) ?? create(tag));
  return <Tags {...props} tags={written.map(spellTaint)} write={write} />;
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
    <ActionIcon variant="subtle" color="gray" mt={23} aria-label={label} onClick={onClick}>
      <X size={15} />
    </ActionIcon>
  );
}

export function AddButton({ children, onClick }: { children: string; onClick: () => void }) {
  return (
    <Button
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
