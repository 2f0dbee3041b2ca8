import { unwrap } from "./client";

interface Reply<T> {
  data?: { results: T[]; next?: string | null };
  error?: unknown;
  response: Response;
}

/** All the rows of a paginated list. */
export async function everyPage<T>(
  call: (query: { page: number; page_size: number }) => Promise<Reply<T>>,
): Promise<T[]> {
  const rows: T[] = [];
  for (let page = 1; ; page++) {
    const { results, next } = await unwrap(call({ page, page_size: 1000 }));
    rows.push(...results);
    if (!next) return rows;
  }
}
