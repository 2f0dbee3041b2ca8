export const GAP = 6;
/** Below this width a fish cannot be told from another, so the grid scrolls. */
const SMALLEST_FITTED = 104;
const LARGEST_FITTED = 300;
const SMALLEST = 56;
/** Height over width. */
export const SHAPE = 0.9;

export const tileWidth = (width: number, columns: number): number => (width - GAP * (columns - 1)) / columns;

/** The fewest columns that show every tile at once; then one fewer for each step `larger`. `scale` enlarges every limit. */
export function columnsFor(
  count: number,
  width: number,
  height: number,
  larger = 0,
  scale = 1,
  shape = SHAPE,
): number {
  const most = (smallest: number) => Math.max(1, Math.floor((width + GAP) / (smallest * scale + GAP)));
  const fits = (columns: number) => {
    const tile = tileWidth(width, columns);
    return (
      tile <= LARGEST_FITTED * scale && Math.ceil(count / columns) * (tile * shape + GAP) - GAP <= height
    );
  };
  let columns = 1;
  while (columns < most(SMALLEST_FITTED) && !fits(columns)) columns++;
  return Math.max(1, Math.min(most(SMALLEST), columns - larger));
}
