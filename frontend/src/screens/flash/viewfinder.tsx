import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLatest } from "../../ui/hooks";
import { Aim, type Spot } from "./aim";
import { PHOTO_SHARE } from "./print";

interface Props {
  live: boolean;
  onShoot(spot: Spot): void;
  children: ComponentChildren;
}

/** Turns a finger, a mouse, or the arrows and Space into shots on the picture inside it. */
export function Viewfinder({ live, onShoot, children }: Props) {
  const [aim] = useState(() => new Aim());
  const element = useRef<HTMLDivElement>(null);
  const sight = useRef<HTMLDivElement>(null);
  const shoot = useLatest(() => live && onShoot(aim.spot));
  const steering = useLatest(live);

  const place = () => {
    sight.current?.style.setProperty("left", `${aim.spot.x * 100}%`);
    sight.current?.style.setProperty("top", `${aim.spot.y * 100}%`);
  };
  const point = (event: PointerEvent) => {
    const box = element.current?.getBoundingClientRect();
    if (!box) return;
    aim.point({ x: (event.clientX - box.left) / box.width, y: (event.clientY - box.top) / box.height });
    place();
  };

  useLayoutEffect(() => {
    const over = new AbortController();
    const options = { signal: over.signal };
    let [request, last] = [0, 0];
    const steer = (now: number) => {
      aim.advance(Math.max(0, now - last) / 1000);
      place();
      last = now;
      request = aim.moving ? requestAnimationFrame(steer) : 0;
    };
    const press = (event: KeyboardEvent) => {
      if (aim.press(event.key)) {
        event.preventDefault();
        if (!request) {
          last = performance.now();
          steer(last);
        }
      } else if (event.key === " " && steering.current) {
        event.preventDefault();
        if (!event.repeat) shoot.current();
      }
    };
    window.addEventListener("keydown", press, options);
    window.addEventListener("keyup", (event) => aim.release(event.key), options);
    window.addEventListener("blur", () => aim.releaseAll(), options);
    return () => {
      over.abort();
      cancelAnimationFrame(request);
    };
  }, []);

  return (
    <div
      ref={element}
      class="viewfinder"
      role="application"
      aria-label="The reef. Aim with the arrow keys and press Space to take a photo."
      data-live={live}
      onPointerMove={point}
      onPointerDown={(event) => {
        point(event);
        if (event.button === 0) shoot.current();
      }}
      onContextMenu={(event) => event.preventDefault()}
    >
      {children}
      <div ref={sight} class="sight" style={{ "--share": PHOTO_SHARE }} />
    </div>
  );
}
