/** Unsaved designs, kept in the browser under the address of their page. */
export interface Design {
  name: string;
  text: string;
  /** The saved version that it began from, so that a save can tell if someone else came first. */
  version?: string;
}

const storageKey = (path: string) => `kubesim.draft:${path}`;

export function readDraft(path: string): Design | undefined {
  try {
    return JSON.parse(localStorage.getItem(storageKey(path)) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

/** False if the browser has no room for it. */
export function storeDraft(path: string, draft: Design | undefined): boolean {
  try {
    localStorage.removeItem(storageKey(path));
    if (draft) localStorage.setItem(storageKey(path), JSON.stringify(draft));
    return true;
  } catch {
    return false;
  }
}
