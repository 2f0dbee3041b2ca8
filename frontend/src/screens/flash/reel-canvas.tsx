import { useLayoutEffect, useRef } from "preact/hooks";
import type { Reel } from "./reel";

/** The reel's current picture. It fills its parent, so give that the picture's shape. */
export function ReelCanvas({ reel }: { reel: Reel }) {
  const element = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const draw = () => {
      const [canvas, picture] = [element.current, reel.picture];
      if (!canvas || !picture) return;
      if (canvas.width !== picture.width) canvas.width = picture.width;
      if (canvas.height !== picture.height) canvas.height = picture.height;
      canvas.getContext("2d")?.drawImage(picture, 0, 0);
      canvas.dataset.index = String(reel.index);
    };
    draw();
    return reel.subscribe(draw);
  }, [reel]);
  return <canvas ref={element} class="reel" />;
}
