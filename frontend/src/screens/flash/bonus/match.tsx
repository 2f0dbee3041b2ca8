import { useEffect, useRef, useState } from "preact/hooks";
import { api, type Schemas, unwrap } from "../../../api/client";
import { sound } from "../../../games/sound";
import { type BonusProps, Pending, Result, Sheet, useCall } from "./parts";

type Offer = Schemas["MatchOffer"];
type Verdict = Schemas["MatchVerdict"];

export function Match({ session, onDone }: BonusProps) {
  const [offer, open] = useCall<Offer>();
  const params = { path: { session_id: session } };
  useEffect(
    () =>
      open((signal) => unwrap(api.POST("/api/flash/sessions/{session_id}/bonus/match/", { params, signal }))),
    [],
  );
  return (
    <Sheet title="Match a photo" generated={offer.value?.generated}>
      {offer.value ? (
        <Table offer={offer.value} session={session} onDone={onDone} />
      ) : (
        <footer>
          <Pending call={offer} doing="Developing your photos…" onLeave={() => onDone(0)} />
        </footer>
      )}
    </Sheet>
  );
}

function Table({ offer, session, onDone }: BonusProps & { offer: Offer }) {
  const [verdict, send] = useCall<Verdict>();
  const [chosen, setChosen] = useState<number | null>(null);
  const [drag, setDrag] = useState<{ x: number; y: number; over: number | null } | null>(null);
  const grabbed = useRef<{ x: number; y: number } | null>(null);

  const choose = (choice: number) => {
    if (chosen !== null) return;
    setChosen(choice);
    sound.shutter();
    const request = { params: { path: { session_id: session } }, body: { round: offer.round, choice } };
    send((signal) =>
      unwrap(api.POST("/api/flash/sessions/{session_id}/bonus/match/answer/", { ...request, signal })),
    );
  };
  useEffect(() => {
    const press = (event: KeyboardEvent) => {
      const place = Number(event.key) - 1;
      if (offer.photos[place] && !(event.ctrlKey || event.metaKey || event.altKey)) choose(place);
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });
  const release = () => {
    grabbed.current = null;
    setDrag(null);
  };

  const likenesses = verdict.value?.likenesses;
  return (
    <>
      <div class="bonus-table">
        <figure
          class={`bonus-photo reference ${drag ? "dragged" : ""}`}
          style={drag ? { translate: `${drag.x}px ${drag.y}px` } : undefined}
          onPointerDown={(event) => {
            if (chosen !== null) return;
            event.currentTarget.setPointerCapture(event.pointerId);
            grabbed.current = { x: event.clientX, y: event.clientY };
          }}
          onPointerMove={(event) => {
            const from = grabbed.current;
            if (from)
              setDrag({ x: event.clientX - from.x, y: event.clientY - from.y, over: photoUnder(event) });
          }}
          onPointerUp={(event) => {
            const over = grabbed.current ? photoUnder(event) : null;
            release();
            if (over !== null) choose(over);
          }}
          onPointerCancel={release}
        >
          <img src={offer.reference} alt="The fish to match" draggable={false} />
          <figcaption>{chosen === null ? "Drag me" : "Reference"}</figcaption>
        </figure>
        <div class="bonus-choices">
          {offer.photos.map((photo, place) => {
            const likeness = likenesses?.[place];
            return (
              <button
                key={place}
                type="button"
                class={`bonus-photo ${place === (chosen ?? drag?.over) ? "picked" : ""}`}
                data-place={place}
                disabled={chosen !== null}
                onClick={() => choose(place)}
              >
                <img src={photo} alt={`Fish ${place + 1}`} draggable={false} />
                {likeness?.best && <b class="bonus-best">★ Closest</b>}
                <span>{place === chosen ? "✓ Your pick" : place + 1}</span>
                {likeness && (
                  <small>
                    {likeness.keypoints} {likeness.keypoints === 1 ? "keypoint" : "keypoints"}
                    <br />
                    colour {Math.round(100 * likeness.colour)}%
                  </small>
                )}
              </button>
            );
          })}
        </div>
      </div>
      <footer>
        {verdict.value ? (
          <Result points={verdict.value.points} onDone={onDone}>
            <p>{verdict.value.remark}</p>
          </Result>
        ) : chosen !== null ? (
          <Pending call={verdict} doing="Comparing…" onLeave={() => onDone(0)} />
        ) : (
          <>
            <p>
              Which photo shows the same kind of fish? Drag the top one onto it, tap it, or press its number.
            </p>
            {offer.borrowed > 0 && (
              <p class="small">
                You had too few fish on film, so {offer.borrowed} of these came from the reef's album.
              </p>
            )}
            <button type="button" class="soft" onClick={() => onDone(0)}>
              None of them
            </button>
          </>
        )}
      </footer>
    </>
  );
}

function photoUnder({ clientX, clientY }: PointerEvent): number | null {
  const photo = document.elementsFromPoint(clientX, clientY).find((each) => each.matches("[data-place]"));
  return photo ? Number(photo.getAttribute("data-place")) : null;
}
