import { api, unwrap } from "../../api/client";
import type { Dropped } from "../../ui/drops";

const PART_FILES = 200;
const PART_BYTES = 16 * 1024 ** 2;
const TRIES = 3;

export const isZip = (path: string) => path.toLowerCase().endsWith(".zip");

/** Each zip goes alone, and pictures go a few hundred to a request. */
export function inParts(files: Dropped[]): Dropped[][] {
  const parts = files.filter(({ path }) => isZip(path)).map((zip) => [zip]);
  let part: Dropped[] = [];
  let bytes = 0;
  for (const each of files.filter(({ path }) => !isZip(path))) {
    if (!part.length || part.length === PART_FILES || bytes > PART_BYTES) {
      part = [];
      bytes = 0;
      parts.push(part);
    }
    part.push(each);
    bytes += each.file.size;
  }
  return parts;
}

export async function sendPart(batchId: number, part: number, files: Dropped[]): Promise<void> {
  const form = new FormData();
  form.set("part", String(part));
  for (const { file, path } of files) {
    form.append("files", file, "file");
    form.append("paths", path);
  }
  for (let tries = 1; ; tries++) {
    try {
      const params = { path: { batch_id: batchId } };
      return await unwrap(api.POST("/api/crop-batches/{batch_id}/parts/", { params, body: form as never }));
    } catch (error) {
      // A TypeError is a lost connection. A refusal would only be repeated.
      if (!(error instanceof TypeError) || tries === TRIES) throw error;
      await new Promise((done) => setTimeout(done, 1000 * tries));
    }
  }
}
