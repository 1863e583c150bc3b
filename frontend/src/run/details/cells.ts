/** Where each node's square stands in the heat map. */

export interface CellBlock {
  name: string;
  /** Places in the utilization's columns. */
  members: number[];
  /** Of the first row of cells, under the block's name. */
  topPx: number;
}

export interface CellGrid {
  blocks: CellBlock[];
  columns: number;
  pitchPx: number;
  heightPx: number;
}

export const LABEL_PX = 18;
const LARGEST_PITCH_PX = 44;
const SMALLEST_PITCH_PX = 2;

/** The largest squares that fit the box. If even the smallest do not, the map grows taller. */
export function arrangeCells(
  groups: Map<string, number[]>,
  widthPx: number,
  mostPx: number,
): CellGrid {
  const most = Math.max(...[...groups.values()].map((members) => members.length));
  // A row that is only just too long shrinks, rather than leave a square or two on the next.
  const inOneRowPx = Math.floor(widthPx / most);
  const firstPx = inOneRowPx >= 26 ? Math.min(inOneRowPx, LARGEST_PITCH_PX) : LARGEST_PITCH_PX;
  for (let pitchPx = firstPx; ; pitchPx--) {
    const columns = Math.max(1, Math.floor(widthPx / pitchPx));
    let heightPx = 0;
    const blocks = [...groups].map(([name, members]) => {
      const topPx = heightPx + LABEL_PX;
      heightPx = topPx + Math.ceil(members.length / columns) * pitchPx + 2;
      return { name, members, topPx };
    });
    // Names take their room whatever the squares' size, so many groups must not shrink the squares.
    const singleRows = blocks.every(({ members }) => members.length <= columns) && pitchPx <= 18;
    if (heightPx <= mostPx || singleRows || pitchPx === SMALLEST_PITCH_PX) {
      return { blocks, columns, pitchPx, heightPx };
    }
  }
}

export function cellAt({ blocks, columns, pitchPx }: CellGrid, xPx: number, yPx: number) {
  const block = blocks.findLast(({ topPx }) => topPx <= yPx);
  const column = Math.floor(xPx / pitchPx);
  if (!block || column < 0 || column >= columns) return undefined;
  return block.members[Math.floor((yPx - block.topPx) / pitchPx) * columns + column];
}
