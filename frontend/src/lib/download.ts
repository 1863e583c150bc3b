export function download(filename: string, text: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text]));
  link.download = filename;
  link.click();
  URL.revokeObjectURL(link.href);
}
