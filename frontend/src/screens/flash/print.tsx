import { useEffect, useRef } from "preact/hooks";
import type { Spot } from "./aim";

/** The side of a photo, as a share of the picture's height. The viewfinder frames the same square. */
export const PHOTO_SHARE = 0.36;
const PIXELS = 200;

/** A photo: the square of a picture around the spot that was shot. */
export function Print({ picture, spot }: { picture: Blob | undefined; spot: Spot }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    if (!picture) return;
    void createImageBitmap(picture).then((whole) => {
      const side = Math.min(whole.width, whole.height * PHOTO_SHARE);
      const start = (centre: number, length: number) =>
        Math.min(length - side, Math.max(0, centre * length - side / 2));
      const [left, top] = [start(spot.x, whole.width), start(spot.y, whole.height)];
      canvas.current?.getContext("2d")?.drawImage(whole, left, top, side, side, 0, 0, PIXELS, PIXELS);
      whole.close();
    });
  }, [picture, spot.x, spot.y]);
  return <canvas ref={canvas} width={PIXELS} height={PIXELS} />;
}
