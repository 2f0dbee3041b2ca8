import { useEffect, useState } from "preact/hooks";
import { BigButton, Corners } from "../../games/controls";
import type { Player } from "../../games/exits";
import { Diver, Sea } from "../../games/scenery";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";
import { Quiz } from "./quiz";
import { Server } from "./server";
import { Briefing, Finale } from "./slates";
import { Table } from "./table";

function Scene({ quiz, player }: { quiz: Quiz; player: Player }) {
  const { scene, state } = quiz;
  if (scene.name === "trouble" || !state) {
    return (
      <div class="slate">
        <div>
          <Diver />
          {scene.name === "trouble" ? (
            <>
              <h1>The game was interrupted</h1>
              <p role="alert">{scene.message}</p>
              <BigButton onPress={() => quiz.open()}>Try again</BigButton>
            </>
          ) : (
            <p role="status">Finding your fish…</p>
          )}
        </div>
      </div>
    );
  }
  if (scene.name === "turn") return <Table quiz={quiz} state={state} turn={scene} />;
  if (scene.name === "finale") return <Finale state={state} player={player} />;
  return <Briefing quiz={quiz} state={state} name={player.name} />;
}

function Match(player: Player) {
  const [quiz] = useState(() => new Quiz(new Server(player.session)));
  useUpdates(quiz, quiz.server.line);
  useEffect(() => void quiz.open(), [quiz]);
  const done = quiz.state?.total ? quiz.state.answered / quiz.state.total : 0;
  return (
    <div class="dive" data-playing={quiz.scene.name === "turn"} style={{ "--depth": done }}>
      <Sea />
      <Scene quiz={quiz} player={player} />
      <Corners lobbyUrl={player.lobbyUrl} />
      {quiz.server.line.down && (
        <p class="quiz-signal" role="status">
          Waiting for a signal…
        </p>
      )}
    </div>
  );
}

mount("match", Match);
