/** What a `patch`, `taint` or `label` event changes, in each way that the server lets it be written. */
import { Textarea } from "@mantine/core";
import { useState } from "react";
import { NotYaml, readDoc } from "../../manifests/document";
import type { Field } from "../../manifests/field";
import { toYaml } from "../../manifests/text";
import { asRecord, entriesOf, isRecord } from "../../manifests/values";
import { StringInput, Suggesting, useTyping } from "../forms/inputs";
import { PairsInput, spellTaint, Tags } from "../forms/tags";

const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

/** A list may also be written as one string, or as its only item. */
function itemsOf({ value }: Field): unknown[] {
  return typeof value === "string" ? value.split(/[\s,]+/).filter(Boolean) : [value ?? []].flat();
}

const isOneKey = (event: Field, list: string) =>
  event.at(list).value === undefined && event.at("key").value !== undefined;

export function TaintChange({ event }: { event: Field }) {
  if (isOneKey(event, "taints")) {
    return (
      <>
        <StringInput label="Key" field={event.at("key")} />
        <StringInput label="Value" field={event.at("value")} />
        <Suggesting label="Effect" field={event.at("effect")} data={EFFECTS} />
      </>
    );
  }
  return (
    <Tags
      label="Taints (key- removes one)"
      placeholder="gpu=yes:NoSchedule"
      field={event.at("taints")}
      entries={itemsOf(event.at("taints"))}
      spell={spellTaint}
      create={(tag) => (/:|-$/.test(tag) ? tag : `${tag}:NoSchedule`)}
    />
  );
}

export function LabelChange({ event }: { event: Field }) {
  const field = event.at("labels");
  const props = { field, label: "Labels (key- removes one)", placeholder: "disk=ssd" };
  if (isOneKey(event, "labels")) {
    return (
      <>
        <StringInput label="Key" field={event.at("key")} />
        <StringInput label="Value" field={event.at("value")} />
      </>
    );
  }
  if (field.value == null || isRecord(field.value)) return <PairsInput removals {...props} />;
  return <Tags {...props} entries={itemsOf(field)} spell={String} create={String} />;
}

const PATCHED = ["metadata", "spec"];

export function PatchChange({ event }: { event: Field }) {
  const field = event.at("with");
  const [unreadable, setUnreadable] = useState(false);
  const beside = PATCHED.filter((key) => field.value === undefined && event.at(key).value != null);
  const patch = field.value ?? Object.fromEntries(beside.map((key) => [key, event.at(key).value]));
  const write = (text: string) => {
    const value = readPatch(text);
    if (!value) return;
    const staysBeside =
      beside.length > 0 && Object.keys(value).every((key) => PATCHED.includes(key));
    for (const key of PATCHED) event.at(key).set(staysBeside ? value[key] : undefined);
    if (!staysBeside) field.set(value);
  };
  const shown = entriesOf(asRecord(patch)).length ? toYaml(patch).trimEnd() : "";
  const { type, value, onBlur } = useTyping(field, write, shown);
  return (
    <Textarea
      size="xs"
      label="Patch, as YAML"
      placeholder="spec: {replicas: 5}"
      rows={Math.min(12, Math.max(2, value.split("\n").length))}
      spellCheck={false}
      styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
      value={value}
      error={unreadable ? "This is not a YAML map yet, so the event keeps its patch." : field.error}
      onChange={({ currentTarget }) => {
        setUnreadable(!readPatch(currentTarget.value));
        type(currentTarget.value);
      }}
      // What cannot be read yet stays in the box, to be finished.
      onBlur={unreadable ? undefined : onBlur}
    />
  );
}

function readPatch(text: string): Record<string, unknown> | undefined {
  try {
    const value = readDoc(text).value ?? {};
    return isRecord(value) ? value : undefined;
  } catch (error) {
    if (error instanceof NotYaml) return undefined;
    throw error;
  }
}
