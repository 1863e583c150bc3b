/** What happens when a file is dropped whose name another has already. */
import { hasChangedOnDisk, searchableText, withOwnName } from "../lib/files";
import { MOST_CHARACTERS, readManifests } from "../manifests/text";
import { asText, dig } from "../manifests/values";

export interface Merged {
  files: File[];
  /** Files that gave way to a new version of themselves. */
  replaced: File[];
}

function objectsIn(text: string): string[] {
  if (text.length > MOST_CHARACTERS) return [];
  return readManifests(text).manifests.map(
    ({ kind, name, value }) => `${asText(dig(value, "metadata", "namespace"))}/${kind}/${name}`,
  );
}

/**
 * A browser does not say which folder a lone file is in, so a fixed deployment.yaml and another
 * service's deployment.yaml can only be told apart by what they hold.
 */
async function isNewVersion(file: File, old: File): Promise<boolean> {
  if (await hasChangedOnDisk(old)) return true;
  const [text, oldText] = [await searchableText(file), await searchableText(old)];
  if (text === oldText) return true;
  const [objects, oldObjects] = [objectsIn(text), objectsIn(oldText)];
  return objects.length > 0 && oldObjects.every((key) => objects.includes(key));
}

const withoutNumber = (name: string) => name.replace(/ \(\d+\)(\.\w+)?$/, "$1");

export async function mergeFiles(held: readonly File[], added: readonly File[]): Promise<Merged> {
  const files = [...held];
  const replaced: File[] = [];
  for (const file of added) {
    let old: File | undefined;
    for (const each of held.filter(
      ({ name }) => withoutNumber(name) === withoutNumber(file.name),
    )) {
      if (!old && files.includes(each) && (await isNewVersion(file, each))) old = each;
    }
    if (old) replaced.push(old);
    const named = withOwnName(
      file,
      files.filter((each) => each !== old),
    );
    files.splice(old ? files.indexOf(old) : files.length, 1, named);
  }
  return { files, replaced };
}
