import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { api, type Schemas, unwrap } from "../../../api/client";
import { sound } from "../../../games/sound";
import { useUpdates } from "../../../ui/hooks";
import { Reel } from "../reel";
import { ReelCanvas } from "../reel-canvas";
import { type BonusProps, Pending, Result, Sheet, useCall } from "./parts";
import { type Spot, Tracer } from "./tracer";

type Offer = Schemas["FollowOffer"];
type Verdict = Schemas["FollowVerdict"];

/** Long enough to settle on the fish before it moves. */
const STEADY_MS = 600;
const TAIL = 8;
/** Of the frame's width, for each press or repeat of an arrow key. */
const KEY_STEP = 0.02;
const ARROWS: Record<string, Spot> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

async function load(session: number, signal: AbortSignal): Promise<{ offer: Offer; reel: Reel }> {
  const params = { path: { session_id: session } };
  const offer = await unwrap(api.POST("/api/flash/sessions/{session_id}/bonus/follow/", { params, signal }));
  const pictures = offer.pictures.map(
    (text) => new Blob([Uint8Array.from(atob(text), (each) => each.charCodeAt(0))], { type: "image/jpeg" }),
  );
  return { offer, reel: await new Reel(pictures, offer.rate).cue() };
}

export function Follow({ session, onDone }: BonusProps) {
  const [loaded, open] = useCall<{ offer: Offer; reel: Reel }>();
  useEffect(() => open((signal) => load(session, signal)), []);
  return (
    <Sheet title="Follow a fish" generated={loaded.value?.offer.generated}>
      {loaded.value ? (
        <Chase {...loaded.value} session={session} onDone={onDone} />
      ) : (
        <footer>
          <Pending call={loaded} doing="Looking for a lively fish…" onLeave={() => onDone(0)} />
        </footer>
      )}
    </Sheet>
  );
}

function Chase({ offer, reel, session, onDone }: BonusProps & { offer: Offer; reel: Reel }) {
  const { width, height, ring } = offer;
  const tracer = useMemo(() => new Tracer(reel), [reel]);
  const [verdict, send] = useCall<Verdict>();
  const [started, setStarted] = useState(false);
  const stage = useRef<HTMLDivElement>(null);
  useUpdates(tracer);

  useEffect(() => {
    stage.current?.focus();
    return () => reel.close();
  }, [reel]);
  useEffect(() => {
    if (!started) return;
    sound.bubbles();
    const timer = setTimeout(() => reel.play(), STEADY_MS);
    return () => clearTimeout(timer);
  }, [started]);
  useEffect(() => {
    if (!reel.ended) return;
    const request = {
      params: { path: { session_id: session } },
      body: { round: offer.round, line: tracer.line },
    };
    send((signal) =>
      unwrap(api.POST("/api/flash/sessions/{session_id}/bonus/follow/answer/", { ...request, signal })),
    );
  }, [reel.ended]);

  const point = (event: PointerEvent & { currentTarget: HTMLElement }): Spot => {
    const area = event.currentTarget.getBoundingClientRect();
    return [
      ((event.clientX - area.x) / area.width) * width,
      ((event.clientY - area.y) / area.height) * height,
    ];
  };
  const press = (event: KeyboardEvent) => {
    const arrow = ARROWS[event.key];
    if (!arrow && event.key !== " " && event.key !== "Enter") return;
    event.preventDefault();
    const [x, y] = (started && tracer.spot) || [ring.x, ring.y];
    const [right, down] = arrow ?? [0, 0];
    tracer.moveTo([x + right * KEY_STEP * width, y + down * KEY_STEP * width]);
    setStarted(true);
  };

  const { line, spot } = tracer;
  const near = verdict.value?.near;
  return (
    <>
      <div class="bonus-water">
        <div
          ref={stage}
          class="bonus-stage"
          style={{ "--shape": width / height }}
          role="application"
          aria-label="The reef. Press Space to start, and follow the ringed fish with the arrow keys."
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it is steered by the arrow keys
          tabIndex={0}
          onKeyDown={press}
          onPointerDown={(event) => {
            const [x, y] = point(event);
            event.currentTarget.setPointerCapture(event.pointerId);
            tracer.moveTo([x, y]);
            if (Math.hypot(x - ring.x, y - ring.y) < 1.5 * ring.radius) setStarted(true);
          }}
          onPointerMove={(event) => tracer.moveTo(point(event))}
          onPointerUp={(event) => event.pointerType === "touch" && tracer.moveTo(null)}
          onPointerCancel={() => tracer.moveTo(null)}
        >
          <ReelCanvas reel={reel} />
          <svg viewBox={`0 0 ${width} ${height}`} preserveAspectRatio="none" aria-hidden="true">
            {reel.index === 0 && (
              <circle class={`bonus-ring ${started ? "held" : ""}`} cx={ring.x} cy={ring.y} r={ring.radius} />
            )}
            {line.map((to, index) => {
              const from = line[index - 1];
              if (!from || !to || (!reel.ended && index < line.length - TAIL)) return null;
              const look = near ? (near[index] ? "on" : "off") : "";
              return <path key={index} class={look} d={`M${from}L${to}`} />;
            })}
            {started && !reel.ended && spot && <circle cx={spot[0]} cy={spot[1]} r={ring.radius * 0.7} />}
          </svg>
          <progress max={reel.length} value={line.length} aria-label="Time" />
        </div>
      </div>
      <footer>
        {verdict.value ? (
          <Result points={verdict.value.points} onDone={onDone}>
            <p>{verdict.value.remark}</p>
            <p class="small">Your line is solid where you were on the fish, and dotted where you lost it.</p>
          </Result>
        ) : reel.ended ? (
          <Pending call={verdict} doing="Checking your line…" onLeave={() => onDone(0)} />
        ) : started ? (
          <p role="status">Stay on it!</p>
        ) : (
          <>
            <p>Press the fish in the ring, and stay on it as it swims.</p>
            <p class="small">
              Use a finger, the pointer, or <kbd>Space</kbd> and the arrow keys.
            </p>
            <button type="button" class="soft" onClick={() => onDone(0)}>
              Skip
            </button>
          </>
        )}
      </footer>
    </>
  );
}
