/** Files that the user drops or chooses. */

/** What the command line reads of a folder. */
export const INPUT_SUFFIXES = [".yaml", ".yml", ".json", ".jsonl", ".csv", ".tsv"];

/** The drop zone gives a file from a folder a `path`, such as "/shop/web.yaml". */
const pathOf = (file: File & { path?: string }) =>
  (file.path || file.webkitRelativePath || file.name).replace(/^\.?\//, "");

/** A file that was given by itself always counts. One in a folder counts as on the command line. */
export function isInput(path: string): boolean {
  const [, ...inside] = path.split("/");
  if (inside.length === 0) return true;
  const hidden = inside.some((part) => part.startsWith("."));
  return !hidden && INPUT_SUFFIXES.some((suffix) => path.toLowerCase().endsWith(suffix));
}

/** The command line's order, which decides what is scheduled first: by name, folder by folder. */
const orderOf = (file: File) => pathOf(file).replaceAll("/", "\0");

const originals = new WeakMap<File, File>();

/**
 * Copies of the input files, named by their paths, and the paths of the others. They are copies
 * because a browser refuses to read a file again once it has changed on disk.
 */
export async function takeFiles(given: File[]) {
  const fromFolder = given.some((file) => pathOf(file).includes("/"));
  const ordered = fromFolder ? given.toSorted((a, b) => (orderOf(a) < orderOf(b) ? -1 : 1)) : given;
  const files: File[] = [];
  const skipped: string[] = [];
  for (const original of ordered) {
    const path = pathOf(original);
    if (!isInput(path)) {
      skipped.push(path);
      continue;
    }
    const bytes = await original.arrayBuffer().catch(() => {
      throw new Error(`${path} could not be read. It may be too large, or have been moved.`);
    });
    const copy = new File([bytes], path);
    originals.set(copy, original);
    files.push(copy);
  }
  return { files, skipped };
}

/** The same file under a name that none of `others` has: "web (2).yaml". */
export function withOwnName(file: File, others: readonly File[]): File {
  let name = file.name;
  for (let number = 2; others.some((other) => other.name === name); number++) {
    name = file.name.replace(/(\.\w+)?$/, ` (${number})$1`);
  }
  if (name === file.name) return file;
  const renamed = new File([file], name);
  originals.set(renamed, originals.get(file) ?? file);
  return renamed;
}

/** Whether the file on disk has been edited, moved or deleted since `takeFiles` copied it. */
export async function hasChangedOnDisk(file: File): Promise<boolean> {
  try {
    await originals.get(file)?.slice(0, 1).arrayBuffer();
    return false;
  } catch {
    return true;
  }
}

/** For looking for Kubernetes' words, which are ASCII. UTF-16 has a NUL beside each such letter. */
export const searchableText = async (file: Blob) => (await file.text()).replaceAll("\0", "");

/** Tells apart any two files that a page holds, for the key of a query. */
export const identify = (files: readonly File[] = []) =>
  files.map(({ name, size, lastModified }) => [name, size, lastModified]);

/** "a.yaml, b.yaml, c.yaml and 4 more". */
export function listNames(names: string[]): string {
  const more = names.length - 3;
  return names.slice(0, 3).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
