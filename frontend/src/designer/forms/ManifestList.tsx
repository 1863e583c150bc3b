import { Button, Group, Stack, Text, TextInput, Title } from "@mantine/core";
import { Search } from "lucide-react";
import { type ReactNode, useState } from "react";
import { formatNumber } from "../../lib/format";
import type { Field } from "../../manifests/field";
import type { Manifest } from "../../manifests/text";
import { ProfileForm } from "../profile/ProfileForm";
import { PROFILE_KIND } from "../profile/profile";
import { manifestForm, summarize } from "../workload/ManifestForm";
import { ManifestCard } from "./ManifestCard";

const PAGE = 15;

/** What a designer's form view is given. */
export interface FormProps {
  fields: Field[];
  manifests: Manifest[];
  add: (manifest: object) => void;
  /** The position of the manifest that was added last, which opens at once. */
  added?: number;
  onShowYaml?: (line: number) => void;
}

interface Props {
  title: string;
  form: FormProps;
  shows: (manifest: Manifest) => boolean;
  /** Up to this many start with their forms open. */
  openUpTo?: number;
  actions?: ReactNode;
  empty?: ReactNode;
}

/** A titled list of manifests. A dump has thousands, so a long one is paged and can be searched. */
export function ManifestList({ title, form, shows, openUpTo = 0, actions, empty }: Props) {
  const [search, setSearch] = useState("");
  const [limit, setLimit] = useState(PAGE);
  const all = form.fields.filter(({ manifest }) => shows(manifest));
  if (all.length === 0 && !empty && !actions) return null;

  const added = form.fields[form.added ?? -1];
  const searchable = all.length > PAGE;
  const wanted = searchable ? search.trim().toLowerCase() : "";
  const matching = all.filter(({ manifest: { kind, name } }) =>
    `${kind} ${name}`.toLowerCase().includes(wanted),
  );
  const visible = matching.filter(
    (field, index) => index < limit || field === added || field.problems.length > 0,
  );
  return (
    <Stack gap={8} data-edits>
      <Group gap="xs" mih={30}>
        <Title order={2}>{title}</Title>
        <Text size="sm" c="dimmed" mr="auto">
          {all.length > 1 && formatNumber(all.length)}
        </Text>
        {searchable && (
          <TextInput
            size="xs"
            type="search"
            aria-label={`Search ${title.toLowerCase()}`}
            placeholder="Name or kind"
            leftSection={<Search size={13} />}
            value={search}
            onChange={({ currentTarget }) => setSearch(currentTarget.value)}
          />
        )}
        {actions}
      </Group>
      {all.length === 0 && empty}
      {visible.map((field) => (
        <ManifestCard
          key={`${field.manifest.kind} ${field.key}`}
          field={field}
          summary={summarize(field)}
          startOpen={field === added || all.length <= openUpTo}
          onShowYaml={form.onShowYaml}
        >
          {field.manifest.kind === PROFILE_KIND ? (
            <ProfileForm field={field} />
          ) : (
            manifestForm(field, form.fields)
          )}
        </ManifestCard>
      ))}
      {visible.length < matching.length && (
        <Button variant="subtle" size="xs" onClick={() => setLimit(limit * 4)}>
          Show more ({formatNumber(matching.length - visible.length)} left)
        </Button>
      )}
    </Stack>
  );
}
