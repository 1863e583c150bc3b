import { Select } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useState } from "react";
import { runsQuery } from "../../api/queries";

export function RunPicker({ taken, onPick }: { taken: number[]; onPick: (id: number) => void }) {
  const label = taken.length ? "Add a run" : "Or compare runs that exist";
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed, 150);
  const { data, error, isPlaceholderData } = useQuery(runsQuery({ search, limit: 30 }));
  const runs = data?.items ?? [];
  const searching = search !== typed || !data || isPlaceholderData;
  return (
    <Select
      // A new one after each pick, so that it is empty again.
      key={taken.join()}
      w={320}
      maw="100%"
      searchable
      aria-label={label}
      placeholder={label}
      leftSection={<Plus size={15} />}
      nothingFoundMessage={error?.message ?? (searching ? "Searching…" : "No other run matches")}
      value={null}
      onSearchChange={setTyped}
      filter={({ options }) => options}
      data={runs
        .filter(({ id }) => !taken.includes(id))
        .map(({ id, name }) => ({ value: String(id), label: `${id}: ${name}` }))}
      onChange={(id) => onPick(Number(id))}
    />
  );
}
