"""The figures of section 6.4 of the Fish4Knowledge report D5.6, for one project."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from annotator.core.metrics import agreement
from annotator.core.metrics.agreement import Answers, Comparison, Kappa
from annotator.species.agreement.answers import Evidence, Session, choices
from annotator.species.models import GameMode

RANKS = (1, 5)
SIGNIFICANT = 0.05
FEWEST_PAIRS = 6  # with fewer, the Wilcoxon test cannot reach SIGNIFICANT
# Landis and Koch's words for kappa, each with the value that kappa must exceed.
STRENGTHS = [(0.8, "almost perfect"), (0.6, "substantial"), (0.4, "moderate"), (0.2, "fair"), (0, "slight")]
# The two ways to take the players' answer. The value says whether one player is drawn at random.
METHODS = {"A random player": True, "The players' majority": False}


def strength(kappa: float) -> str:
    return next((word for floor, word in STRENGTHS if kappa > floor), "no better than chance")


@dataclass(frozen=True)
class Pair:
    """Cohen's kappa between two raters on the images that both answered, at species and at family level."""

    first: str
    second: str
    images: int
    species: Kappa | None
    family: Kappa | None

    @property
    def levels(self) -> list[tuple[Kappa | None, str]]:
        return [(each, strength(each.mean) if each else "") for each in (self.species, self.family)]


def _pair(
    evidence: Evidence, first: tuple[str, Answers], second: tuple[str, Answers], vote: bool = False
) -> Pair:
    """Compare two named raters. With `vote`, the first is replaced by its majority at each taxon level."""
    crops = agreement.shared(first[1], second[1])
    sides = [{crop: answers[crop] for crop in crops} for _, answers in (first, second)]
    levels = ([_level(evidence, side, family) for side in sides] for family in (False, True))
    kappas = [agreement.kappa(agreement.majority(a) if vote else a, b) for a, b in levels]
    return Pair(first[0], second[0], len(crops), *kappas)


def among_experts(evidence: Evidence) -> list[Pair]:
    """Compare each pair of experts. Doubtful crops are left out, because they were picked for being hard."""
    sides = [
        (who, {crop: labels for crop, labels in answers.items() if (who, crop) not in evidence.doubtful})
        for who, answers in evidence.experts.items()
    ]
    return [pair for a, b in combinations(sides, 2) if (pair := _pair(evidence, a, b)).images]


def against_crowd(evidence: Evidence) -> list[Pair]:
    played = choices(evidence.plays)
    crowds = [(name, played, not random) for name, random in METHODS.items()]
    crowds.append(("The cleaners' majority", evidence.cleaners, True))
    pairs = (
        _pair(evidence, (name, votes), e, vote)
        for name, votes, vote in crowds
        for e in evidence.experts.items()
    )
    return [pair for pair in pairs if pair.images]


def mean_kappa(pairs: list[Pair]) -> float | None:
    """The mean kappa at species level, with each pair weighted by the number of images that it shares."""
    kappas = [pair.species for pair in pairs if pair.species]
    return fmean([k.mean for k in kappas], [k.images for k in kappas]) if kappas else None


def _level(evidence: Evidence, answers: Answers, family: bool) -> Answers:
    return agreement.by_family(answers, evidence.taxonomy.family) if family else answers


def _experts_on(evidence: Evidence, votes: Answers) -> list[Answers]:
    """Each expert's answers on the crops that have these votes."""
    return [{crop: answers[crop] for crop in votes.keys() & answers} for answers in evidence.experts.values()]


def _ndcg(evidence: Evidence, votes: Answers, k: int, random: bool) -> dict[int, float]:
    return agreement.ndcg(votes, evidence.experts.values(), k, random_player=random)


def rankings(evidence: Evidence) -> list[tuple[str, list[float]]]:
    """For each method: NDCG@1 and @5 at species level, then at family level."""
    played = choices(evidence.plays)
    sides = (played, *_experts_on(evidence, played))
    levels = [[_level(evidence, side, family) for side in sides] for family in (False, True)]
    counts = [Counter(agreement.cases(votes, experts).values()) for votes, *experts in levels]
    return [
        (name, [agreement.mean_ndcg(each, k, random_player=random) for each in counts for k in RANKS])
        for name, random in METHODS.items()
        if all(counts)
    ]


@dataclass(frozen=True)
class ModeTest:
    group: str
    who: str
    rows: list[tuple[str, list[Comparison]]]  # for each method, at each of RANKS
    missing: str

    @property
    def verdict(self) -> str:
        """The conclusion in words.

        It comes from one test, chosen beforehand, because the best of four tests would too often be
        significant by chance.
        """
        test = self.rows[0][1][0]
        if test.images < FEWEST_PAIRS:
            return f"Too few images to tell: the test needs at least {FEWEST_PAIRS}."
        if test.p >= SIGNIFICANT:
            return "No clear difference between the modes."
        change = "worse" if test.second < test.first else "better"
        return f"A player does {change} when the right answer may be missing."


def _novice(session: Session) -> bool:
    return GameMode.PRESENT not in session.earlier


def _first(session: Session) -> bool:
    return not session.earlier


Chosen = Callable[[Session], bool]
# Each group has a title, a description, and two filters: the sessions that count in the mode where the right
# answer is always there, and those that count in the mode where it may be missing.
GROUPS: list[tuple[str, str, Chosen, Chosen]] = [
    ("New players", "who had not played the first mode", lambda _: True, _novice),
    ("Returning players", "who had played the first mode before", lambda _: True, lambda s: not _novice(s)),
    ("First sessions", "of each player only, in both modes", _first, _first),
]


def modes(evidence: Evidence) -> list[ModeTest]:
    def votes(mode: GameMode, chosen: Chosen) -> Answers:
        return choices(
            [play for play in evidence.plays if play.session.mode == mode and chosen(play.session)]
        )

    tests = []
    for group, who, first, second in GROUPS:
        a, b = votes(GameMode.PRESENT, first), votes(GameMode.REMOVED, second)
        rows = []
        for name, random in METHODS.items():
            both = [
                agreement.compare_modes(_ndcg(evidence, a, k, random), _ndcg(evidence, b, k, random))
                for k in RANKS
            ]
            if compared := [each for each in both if each]:
                rows.append((name, compared))
        absent = [mode.label.lower() for mode, side in zip(GameMode, (a, b), strict=True) if not side]
        missing = (
            f"No such answers yet in the mode where {', or where '.join(absent)}."
            if absent
            else "No image has been played in both modes yet."
        )
        tests.append(ModeTest(group, who, rows, missing))
    return tests


def others(evidence: Evidence) -> list[tuple[str, float, int]]:
    """How often players said "others", with and without an expert's answer among the candidates."""
    said: dict[str, list[bool]] = {"was missing": [], "was there": []}
    for play in evidence.plays:
        allowed = {each for answers in evidence.experts.values() for each in answers.get(play.crop, ())}
        if play.offered and allowed:
            said["was missing" if allowed.isdisjoint(play.offered) else "was there"].append(not play.species)
    return [(case, fmean(answers), len(answers)) for case, answers in said.items() if answers]


def confusion(evidence: Evidence, votes: Answers, family: bool) -> dict[tuple[str, str], int]:
    """Count images by the experts' majority and the crowd's majority. Images with a tie are left out."""
    pooled: dict[int, list[int]] = {}
    for answers in _experts_on(evidence, votes):
        for crop, labels in _level(evidence, answers, family).items():
            pooled.setdefault(crop, []).extend(set(labels))
    truth, names = agreement.majority(pooled), evidence.taxonomy.names
    counts = Counter(
        (names[truth[crop][0]], names[given[0]])
        for crop, given in agreement.majority(_level(evidence, votes, family)).items()
        if len(given) == len(truth.get(crop, ())) == 1
    )
    return dict(counts)


def without_family(evidence: Evidence) -> list[str]:
    named = {each for answers in evidence.experts.values() for labels in answers.values() for each in labels}
    return [evidence.taxonomy.names[each] for each in sorted(named & evidence.taxonomy.no_family)]
