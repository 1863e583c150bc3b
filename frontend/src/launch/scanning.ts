/** What the launch page must know of an input of any size, found without parsing it. */
import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "../api/client";
import { preview } from "../api/preview";
import { identify, searchableText } from "../lib/files";

const NAME = /\b(?:name|app)["']?\s*:\s*["']?([\w.-]+)/g;
const HEAD_CHARACTERS = 50_000;

/** Everything that a text calls something: objects and `app` labels, but containers too. */
export const namesIn = (text = "") => Array.from(text.matchAll(NAME), ([, name = ""]) => name);

/** A pool that scales up from no nodes counts. */
export const describesNodes = (description?: Schemas["Description"] | null) =>
  Boolean(description?.understood.Node || description?.understood.NodePool);

async function holdsNodes(name: string, text: string): Promise<boolean> {
  if (/\bkind["']?\s*:/.test(text)) {
    // A pod may name a Node as its owner, but only a node says how much room it has.
    return /\bkind\W+Node(Pool|List)?\b/.test(text) && /\b(allocatable|capacity)\b/.test(text);
  }
  // The first rows of a table tell the server what it is a table of.
  const head = text.slice(0, text.indexOf("\n", HEAD_CHARACTERS) + 1 || undefined);
  const files = [new File([head.replace(/^\uFFFD+/, "")], name)];
  return describesNodes((await preview({ files, partial: true, check_only: true })).description);
}

/** `hasNodes` is only looked for in files that are `tooLarge` for the server's preview. */
export function useScan(files: readonly File[], tooLarge: boolean) {
  return useQuery({
    queryKey: ["scan", identify(files), tooLarge],
    queryFn: async () => {
      const names = new Set<string>();
      let hasNodes = false;
      for (const file of files) {
        const text = await searchableText(file);
        for (const name of namesIn(text)) names.add(name);
        hasNodes ||= tooLarge && (await holdsNodes(file.name, text));
      }
      return { names, hasNodes };
    },
    staleTime: Infinity,
    gcTime: 0,
  });
}
