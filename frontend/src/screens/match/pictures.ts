import type { Query, Server } from "./server";

/** Pictures held in memory, each fetched once. A query's appear together, so their speed tells nothing. */
export class Pictures {
  private readonly asked = new Map<string, Promise<void>>();
  private readonly held = new Map<string, string>();

  constructor(private readonly server: Server) {}

  source(url: string): string | undefined {
    return this.held.get(url);
  }

  load(url: string): Promise<void> {
    const loading =
      this.asked.get(url) ??
      this.server.picture(url).then(
        (blob) => void this.held.set(url, URL.createObjectURL(blob)),
        (error) => {
          this.asked.delete(url);
          throw error;
        },
      );
    this.asked.set(url, loading);
    return loading;
  }

  async loadQuery(query: Query): Promise<void> {
    await Promise.all([query, ...query.candidates].map(({ picture }) => this.load(picture)));
  }
}
