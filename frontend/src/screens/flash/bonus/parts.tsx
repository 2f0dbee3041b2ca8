import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { RetryingConnection } from "../../../games/connection";
import { BigButton } from "../../../games/controls";
import { sound } from "../../../games/sound";
import { useUpdates } from "../../../ui/hooks";

/** A round's pictures come in the reply that deals it. */
const PATIENCE_MS = 20_000;
const line = new RetryingConnection();

export interface BonusProps {
  session: number;
  onDone(points: number): void;
}

export interface Call<T> {
  value?: T;
  refusal?: string;
}

/** A request to the server, how it stands, and the function that starts it. */
export function useCall<T>(): [Call<T>, (send: (signal: AbortSignal) => Promise<T>) => void] {
  const [call, setCall] = useState<Call<T>>({});
  return [
    call,
    (send) =>
      void line.persist(send, PATIENCE_MS).then(
        (value) => setCall({ value }),
        (error: Error) => setCall({ refusal: error.message }),
      ),
  ];
}

export function Sheet(props: { title: string; generated: boolean | undefined; children: ComponentChildren }) {
  const { title, generated, children } = props;
  return (
    <section class="bonus" aria-label={title}>
      <header>
        <span class="bonus-tag">Bonus level{generated && " · generated footage"}</span>
        <h1>{title}</h1>
      </header>
      {children}
    </section>
  );
}

/** What stands in for a call's result until there is one. */
export function Pending<T>({ call, doing, onLeave }: { call: Call<T>; doing: string; onLeave(): void }) {
  useUpdates(line);
  if (!call.refusal) return <p role="status">{line.down ? "Reconnecting…" : doing}</p>;
  return (
    <>
      <p role="alert">{call.refusal}</p>
      <BigButton onPress={onLeave}>Continue</BigButton>
    </>
  );
}

export function Result(props: { points: number; onDone(points: number): void; children: ComponentChildren }) {
  const { points, onDone, children } = props;
  useEffect(() => (points ? sound.win() : sound.lose()), [points]);
  return (
    <>
      <div role="status">
        <strong class="bonus-points">+{points}</strong>
        {children}
      </div>
      <BigButton onPress={() => onDone(points)}>Continue</BigButton>
    </>
  );
}
