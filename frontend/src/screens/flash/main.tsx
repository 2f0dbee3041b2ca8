import { useEffect, useState } from "preact/hooks";
import { BigButton, Corners } from "../../games/controls";
import type { Player } from "../../games/exits";
import { Diver, Sea } from "../../games/scenery";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";
import { Bonus } from "./bonus";
import { Briefing } from "./briefing";
import { LAST_LEVEL } from "./depths";
import { Dive } from "./dive";
import { Finale } from "./finale";
import { Level } from "./level";
import { Server } from "./server";
import { LevelSummary } from "./summary";

function Scene({ dive, player }: { dive: Dive; player: Player }) {
  const { scene, game, server } = dive;
  if (scene.name === "trouble") {
    return (
      <div class="slate">
        <div>
          <Diver />
          <h1>The dive was interrupted</h1>
          <p role="alert">{scene.message}</p>
          <BigButton onPress={() => dive.open()}>Try again</BigButton>
        </div>
      </div>
    );
  }
  if (!game) {
    return (
      <div class="slate">
        <div>
          <Diver />
          <p role="status">{server.line.down ? "Waiting for a signal…" : "Filling your tank…"}</p>
        </div>
      </div>
    );
  }
  switch (scene.name) {
    case "briefing":
      return <Briefing dive={dive} game={game} name={player.name} />;
    case "level":
      return <Level key={scene.take.deal.id} take={scene.take} line={server.line} />;
    case "summary":
      return <LevelSummary dive={dive} game={game} take={scene.take} summary={scene.summary} />;
    case "bonus":
      return <Bonus session={player.session} kind={scene.kind} onDone={(points) => dive.endBonus(points)} />;
    case "finale":
      return <Finale dive={dive} game={game} player={player} />;
  }
}

function Flash(player: Player) {
  const [dive] = useState(() => new Dive(new Server(player.session)));
  useUpdates(dive, dive.server.line);
  useEffect(() => void dive.open(), [dive]);
  const playing = dive.scene.name === "level" || dive.scene.name === "bonus";
  return (
    <div class="dive" data-playing={playing} style={{ "--depth": (dive.level - 1) / (LAST_LEVEL - 1) }}>
      <Sea />
      <Scene dive={dive} player={player} />
      {!playing && <Corners lobbyUrl={player.lobbyUrl} />}
    </div>
  );
}

mount("flash", Flash);
