/** Each text's documents, or the server's message if it refuses the text. */
export function readOnServer(texts: string[]): (unknown[] | string)[];
