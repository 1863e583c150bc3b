/** Files dropped on one page, on their way to the launch page. An address cannot carry them. */
let waiting: File[] = [];

export function handOver(files: File[]): void {
  waiting = files;
}

export const handedOver = () => waiting;
