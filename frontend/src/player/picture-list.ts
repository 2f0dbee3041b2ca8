import { api, type Schemas, unwrap } from "../api/client";

export type ListedPicture = Schemas["Picture"];

const PAGE = 200;
const RETRY_MS = 5000;

/** The names and splits of still pictures, fetched a page at a time as they are looked up. */
export class PictureList {
  private readonly pages = new Map<number, readonly ListedPicture[]>();

  constructor(
    private readonly videoId: number,
    private readonly onLoad: () => void,
  ) {}

  /** Undefined until its page has come. */
  at(frame: number): ListedPicture | undefined {
    const start = frame - (frame % PAGE);
    if (!this.pages.has(start)) void this.load(start);
    return this.pages.get(start)?.[frame - start];
  }

  private async load(start: number): Promise<void> {
    this.pages.set(start, []);
    const params = { path: { video_id: this.videoId }, query: { start, count: PAGE } };
    try {
      const { pictures } = await unwrap(api.GET("/api/videos/{video_id}/pictures/", { params }));
      this.pages.set(start, pictures);
      this.onLoad();
    } catch {
      setTimeout(() => this.pages.delete(start), RETRY_MS);
    }
  }
}
