"""Simulated guests, who make the requests of frontend/src/screens/flash and match at a person's pace."""

import time
from collections import Counter
from itertools import accumulate, pairwise

from django.db.models import Count, Sum

from annotator.groundtruth.models import Object
from annotator.species.models import Vote
from benchmarks.load.person import Person, differences
from benchmarks.load.stock import glance
from games.flash.models import Attempt, Click
from games.flash.rules.levels import LEVEL_COUNT
from games.match.models import Query
from games.models import Session

TICK_SECONDS, BEAT_SECONDS, MAX_BATCH = 3, 0.65, 30  # as in take.ts
BONUS_AFTER = {3: "follow", 6: "match"}
ON_A_FISH = 0.85


class Guest(Person):
    def __init__(self, stock, *arguments):
        super().__init__(*arguments)
        self.stock = stock

    def enter(self, game):
        """Gives the session's id."""
        self.browser.visit(self.stock.link)
        self.pause(1, 4)
        page = self.browser.submit(f"{self.stock.link}start/", game=game)
        self.browser.visit(page)
        return int(page.split("/")[2])

    def leave(self, session):
        self.browser.get(f"/api/games/sessions/{session}/board/")
        self.pause(4, 10)


class Diver(Guest):
    """Plays Flash the Fish, bonus levels included."""

    def __init__(self, clicks_a_second, *arguments):
        super().__init__(*arguments)
        self.clicks_a_second, self.clicks, self.scores = clicks_a_second, {}, {}
        self.waits = []  # from each click to its points

    def act(self):
        session = self.enter("flash")
        game, level = f"/api/flash/sessions/{session}/", 1
        self.browser.get(game)
        self.browser.post(f"{game}news/")
        while level <= LEVEL_COUNT and not self.closing.is_set():
            deal = self.browser.post(f"{game}attempts/", {"level": level})
            views = [view for segment in deal["segments"] for view in self._download(segment)]
            if self.pause(3, 8) and self._play(deal, views):
                if level in BONUS_AFTER and self.pause(2, 4):
                    self._bonus(game, BONUS_AFTER[level])
                level += 1
        self.browser.post(f"{game}news/")
        self.leave(session)

    def _download(self, segment):
        pack = memoryview(self.browser.fetch("GET", segment["url"]))
        ends = pairwise(accumulate(segment["sizes"], initial=0))
        return [self.stock.fish[glance(pack[start:stop])] for start, stop in ends]

    def _play(self, deal, views):
        """Says whether the level was passed. One request is in flight at a time, as in the browser."""
        url, rate = f"/api/flash/attempts/{deal['id']}/", deal["rate"]
        gap = self.browser.post(f"{url}start/")["click_gap"]
        began, seconds = time.monotonic() + BEAT_SECONDS, len(views) / rate
        shots, tick, now, free = self._shots(views, rate), TICK_SECONDS, 0, 0
        made = [at for at, _ in shots]
        while (now < seconds or shots) and not self.closing.is_set():
            due = min(tick, seconds, *(max(at, free) for at, _ in shots[:1]))
            time.sleep(max(began + due - time.monotonic(), 0))
            now = time.monotonic() - began
            if waiting := [click for at, click in shots[:MAX_BATCH] if at <= now]:
                del shots[: len(waiting)]
                scored = self.browser.post(f"{url}clicks/", {"clicks": waiting})
                gap = scored["click_gap"]
                for photo in scored["photos"]:
                    self.clicks[deal["id"], photo["number"]] = photo["index"], photo["x"], photo["points"]
                    self.waits.append(time.monotonic() - began - made[photo["number"]])
                tick, free = now + TICK_SECONDS, now + gap
            if tick <= now < seconds:
                self.browser.post(f"{url}tick/", {"shown": int(now * rate) + 1})
                tick = now + TICK_SECONDS
        ended = self.browser.post(f"{url}end/", {"shown": min(int(now * rate) + 1, len(views))})["attempt"]
        self.scores[deal["id"]] = ended["score"]
        return ended["passed"]

    def _shots(self, views, rate):
        shots, at, chance = [], 0, self.random
        while (at := at + chance.uniform(0.4, 1.6) / self.clicks_a_second) * rate < len(views):
            index = int(at * rate)
            aimed = views[index] and chance.random() < ON_A_FISH
            spot = chance.choice(views[index]) if aimed else (chance.random(), chance.random())
            x, y = (min(max(chance.gauss(each, 0.008), 0), 1) for each in spot)
            shots.append((at, {"number": len(shots), "index": index, "x": x, "y": y}))
        return shots

    def _bonus(self, game, kind):
        offer = self.browser.post(f"{game}bonus/{kind}/")
        if kind == "follow":
            self.closing.wait(len(offer["pictures"]) / offer["rate"] + 1)
            answer = {"line": [[offer["ring"]["x"], offer["ring"]["y"]]] * len(offer["pictures"])}
        else:
            self.pause(3, 8)
            answer = {"choice": 0}
        self.browser.post(f"{game}bonus/{kind}/answer/", {"round": offer["round"], **answer})
        self.browser.get(game)

    def audit(self):
        attempts = Attempt.objects.filter(pk__in=self.scores)
        clicks = Click.objects.filter(attempt__in=attempts)
        rows = clicks.values_list("attempt", "number", "index", "x", "points")
        yield from differences("clicks", self.clicks, {row[:2]: row[2:] for row in rows})
        sums = attempts.values_list("pk").annotate(points=Sum("clicks__points", default=0))
        yield from differences("scores", self.scores, dict(sums))
        timely = dict(clicks.exclude(outcome="timing").values_list("segment__play").annotate(Count("pk")))
        played = Object.objects.filter(ground_truth__in=timely).values_list("ground_truth")
        yield from differences("plays", timely, dict(played.annotate(Count("pk"))))


class Matcher(Guest):
    """Plays the matching game, and chooses at random."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.answers, self.points, self.held = {}, Counter(), set()

    def act(self):
        session = self.enter("match")
        state = self.browser.post(f"/api/match/sessions/{session}/deal/")
        while state["queries"]:
            self._load(each for query in state["queries"] for each in (query, *query["candidates"]))
            query = state["queries"][0]
            if not self.pause(3, 7):  # to read the last verdict, and to choose
                break
            card = self.random.choice([None, *(each["id"] for each in query["candidates"])])
            reply = self.browser.post(f"/api/match/queries/{query['id']}/answer/", {"card": card})
            state, verdict = reply["state"], reply["verdict"]
            self.answers[query["id"]] = card
            self.points[session] += verdict["points"]
            self._load(filter(None, [verdict["species"]]))
        self.leave(session)

    def _load(self, shown):
        for url in {each["picture"] for each in shown} - self.held:
            self.browser.fetch("GET", url)
            self.held.add(url)

    def audit(self):
        answered = Query.objects.filter(hand__session__in=self.points, verdict__isnull=False)
        yield from differences("answers", self.answers, {q.pk: q.verdict["choice"] for q in answered})
        sessions = Session.objects.filter(pk__in=self.points)
        yield from differences("scores", self.points, dict(sessions.values_list("pk", "score")))
        # Only a player's first answer on a fish is a vote.
        votes = Vote.objects.filter(user__in=sessions.values("user")).values_list("crop__fish")
        firsts = dict.fromkeys(answered.values_list("crop__fish", flat=True), 1)
        yield from differences("votes", firsts, dict(votes.annotate(Count("pk"))))
