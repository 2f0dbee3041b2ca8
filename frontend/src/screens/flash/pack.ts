import { ApiError } from "../../api/client";

/** JPEGs end to end, and the bytes in each. */
export interface Pack {
  url: string;
  sizes: readonly number[];
}

const SILENCE_MS = 15_000;

/** A pack's pictures. `onBytes` hears how much has arrived. A slow download goes on; a silent one fails. */
export async function loadPack({ url, sizes }: Pack, onBytes?: (bytes: number) => void): Promise<Blob[]> {
  const silence = new AbortController();
  const watch = () => setTimeout(() => silence.abort(), SILENCE_MS);
  let timer = watch();
  let bytes = 0;
  try {
    const response = await fetch(url, { signal: silence.signal });
    if (!response.ok) throw new ApiError("These pictures are no longer in the game.", response.status);
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, output) {
        clearTimeout(timer);
        timer = watch();
        bytes += chunk.length;
        onBytes?.(bytes);
        output.enqueue(chunk);
      },
    });
    const whole = await new Response(response.body?.pipeThrough(counter)).blob();
    let end = 0;
    return sizes.map((size) => {
      end += size;
      return whole.slice(end - size, end, "image/jpeg");
    });
  } finally {
    clearTimeout(timer);
  }
}
