export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

export const percent = (share: number): string => `${Math.round(100 * share)}%`;
