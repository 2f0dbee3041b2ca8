export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const percent = (share: number): string => `${Math.round(100 * share)}%`;
