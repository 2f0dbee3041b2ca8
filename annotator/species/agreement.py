"""How well experts, cleaners and players agree on the crops that experts have named.

These are the figures of section 6.4 of the Fish4Knowledge report D5.6. They are cached until the votes behind
them change.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import combinations
from statistics import fmean
from typing import Any, NamedTuple

from django.db.models import Case, Count, Min, Sum, When

from annotator.core.metrics import agreement
from annotator.core.metrics.agreement import KappaResult, LabelsByImage, ModeComparison
from annotator.projects.models import Project, Rank, User
from annotator.projects.taxa import higher_taxon_names
from annotator.species.models import GameMode, Pile, Vote, VoteAnswer, VoteSource

TRUSTED_FOLDERS = "Trusted folders"

ByCrop = dict[int, list[int]]


class NumberedTaxa:
    """Gives every taxon name a number, so that a family has an id even if it is not in the species list."""

    def __init__(self, project: Project) -> None:
        taxa, above = list(project.taxa.all()), higher_taxon_names(project)
        self.names = sorted({*above, *(name for ranks in above.values() for name in ranks.values())})
        number = {name: i for i, name in enumerate(self.names)}
        under = defaultdict(list)
        for taxon in taxa:
            if taxon.rank == Rank.SPECIES:
                for name in above[taxon.name].values():
                    under[name].append(number[taxon.name])
        self.family = {
            number[n]: number[ranks[Rank.FAMILY]] for n, ranks in above.items() if Rank.FAMILY in ranks
        }
        self.no_family = {number[t.name] for t in taxa if t.rank != Rank.FAMILY} - self.family.keys()
        # A genus or family stands for every species under it. An unnamed label stands for none.
        self.species: dict[int | None, list[int]] = {}
        for pk, own, merged in project.labels.values_list("pk", "taxon__name", "merged_into__taxon__name"):
            if named := own or merged:
                self.species[pk] = under.get(named, [number[named]])

    def species_of(self, *label_ids: int | None) -> list[int]:
        """The numbers of the species that these labels stand for."""
        return sorted({each for pk in label_ids for each in self.species.get(pk, ())})


@dataclass(frozen=True)
class QuizSession:
    """A session of the matching game, with what its player had played before it."""

    mode: str
    earlier: frozenset[str]  # the modes that its player had played before it


class QuizAnswer(NamedTuple):
    """One answer in the matching game."""

    crop: int
    session: QuizSession
    species: list[int]  # empty if the player chose "others"
    offered: list[int]


@dataclass
class AgreementVotes:
    """What experts, cleaners and players have said about the crops that experts have named."""

    taxonomy: NumberedTaxa
    experts: dict[str, ByCrop] = field(default_factory=dict)
    # (expert, crop) pairs that were named because the crowd was unsure
    doubtful: set[tuple[str, int]] = field(default_factory=set)
    cleaners: ByCrop = field(default_factory=dict)
    plays: list[QuizAnswer] = field(default_factory=list)
    unnamed: int = 0  # the number of votes left out because their label has no species yet
    simulated: bool = False


def choices_by_crop(plays: list[QuizAnswer]) -> ByCrop:
    by_crop: ByCrop = {}
    for play in plays:
        if play.species:
            by_crop.setdefault(play.crop, []).extend(play.species)
    return by_crop


def _votes_fingerprint(project: Project) -> Hashable:
    """A value that changes whenever the data behind the agreement figures changes.

    Counts and sums of ids are enough, because a vote is replaced and never edited, unless its person or its
    label is removed.
    """
    votes = Vote.objects.filter(crop__project=project)
    by_expert = votes.annotate(who=Case(When(expert=True, then="user"))).values_list("who").order_by("who")
    sums = tuple(by_expert.annotate(Count("pk"), Sum("pk"), Sum("user"), Sum("label"), Sum("alternative")))
    experts = User.objects.filter(pk__in=[who for who, *_ in sums]).order_by("pk")
    return (
        project.created_at,
        sums,
        tuple(experts.values_list("pk", "username", "is_simulated")),
        str(list(project.taxa.order_by("pk").values_list("name", "rank", "genus", "family", "synonyms"))),
        tuple(project.labels.order_by("pk").values_list("pk", "taxon__name", "merged_into")),
        project.sheets.filter(pile=Pile.DOUBTFUL).count(),
    )


def read_agreement_votes(project: Project) -> AgreementVotes:
    """Read the experts' names, and the cleaners' and players' votes on the same crops.

    Inherited labels are left out, because nobody looked at those crops. A person's own votes on a crop that
    they also named as an expert are left out, so that nobody is compared with themselves.
    """
    taxonomy = NumberedTaxa(project)
    votes = AgreementVotes(taxonomy)
    gold = Vote.objects.filter(crop__project=project, expert=True, answer=VoteAnswer.IS)
    crowd = Vote.objects.filter(
        crop__in=gold.values("crop"),
        source__in=[VoteSource.CLEANING, VoteSource.GAME],
        answer__in=[VoteAnswer.IS, VoteAnswer.NONE],
        expert=False,
    )
    named = list(gold.values_list("user", "crop", "source", "label", "alternative", "screen").order_by("pk"))
    people = {user.pk: user.label for user in User.objects.filter(pk__in={row[0] for row in named})}
    simulated = set(User.objects.filter(is_simulated=True).values_list("pk", flat=True))
    taxa_of = cache(taxonomy.species_of)
    doubtful_screens = {sheet.vote_key for sheet in project.sheets.filter(pile=Pile.DOUBTFUL)}
    named_by_voter = set()
    for user, crop, source, label, alternative, screen in named:
        person = people[user] if user else "Former experts"
        who = TRUSTED_FOLDERS if source == VoteSource.FOLDER else person
        votes.experts.setdefault(who, {})[crop] = taxa_of(label, alternative)
        votes.simulated |= user in simulated
        if screen in doubtful_screens:
            votes.doubtful.add((who, crop))
        if user and who != TRUSTED_FOLDERS:
            named_by_voter.add((user, crop))
    sessions = _quiz_sessions(project)
    rows = crowd.values_list("user", "crop", "source", "label", "screen", "candidates").order_by("pk")
    for user, crop, source, label, screen, offered in rows:
        votes.simulated |= user in simulated
        if (user, crop) in named_by_voter:
            continue
        species = taxa_of(label)
        if label and not species:
            votes.unnamed += 1
        elif source == VoteSource.GAME:
            votes.plays.append(QuizAnswer(crop, sessions[user, screen], species, taxa_of(*offered or ())))
        elif species:
            votes.cleaners.setdefault(crop, []).extend(species)
    votes.experts = dict(sorted(votes.experts.items()))
    return votes


def _quiz_sessions(project: Project) -> dict[tuple[int | None, str], QuizSession]:
    votes = Vote.objects.filter(crop__project=project, source=VoteSource.GAME)
    played: defaultdict[object, set[str]] = defaultdict(set)
    sessions = {}
    for user, screen, mode, _ in (
        votes.values_list("user", "screen", "mode").annotate(at=Min("pk")).order_by("at")
    ):
        history = played[user or screen]  # a deleted player's sessions cannot be linked
        sessions[user, screen] = QuizSession(mode, frozenset(history))
        history.add(mode)
    return sessions


NDCG_RANKS = (1, 5)
SIGNIFICANT = 0.05
FEWEST_PAIRS = 6  # with fewer, the Wilcoxon test cannot reach SIGNIFICANT
# Landis and Koch's words for kappa, each with the value that kappa must exceed.
KAPPA_STRENGTHS = [
    (0.8, "almost perfect"),
    (0.6, "substantial"),
    (0.4, "moderate"),
    (0.2, "fair"),
    (0, "slight"),
]
# The two ways to take the players' answer. The value says whether one player is drawn at random.
PLAYER_METHODS = {"A random player": True, "The players' majority": False}


def kappa_strength(kappa: float) -> str:
    return next((word for floor, word in KAPPA_STRENGTHS if kappa > floor), "no better than chance")


@dataclass(frozen=True)
class RaterPair:
    """Cohen's kappa between two raters on the images that both answered, at species and at family level."""

    first: str
    second: str
    images: int
    species: KappaResult | None
    family: KappaResult | None

    @property
    def levels(self) -> list[tuple[KappaResult | None, str]]:
        return [(each, kappa_strength(each.mean) if each else "") for each in (self.species, self.family)]


def _compare_raters(
    evidence: AgreementVotes,
    first: tuple[str, LabelsByImage],
    second: tuple[str, LabelsByImage],
    vote: bool = False,
) -> RaterPair:
    """Compare two named raters. With `vote`, the first is replaced by its majority at each taxon level."""
    crops = agreement.shared_images(first[1], second[1])
    sides = [{crop: answers[crop] for crop in crops} for _, answers in (first, second)]
    levels = ([_at_taxon_level(evidence, side, family) for side in sides] for family in (False, True))
    kappas = [agreement.cohen_kappa(agreement.majority_labels(a) if vote else a, b) for a, b in levels]
    return RaterPair(first[0], second[0], len(crops), *kappas)


def compare_experts(evidence: AgreementVotes) -> list[RaterPair]:
    """Compare each pair of experts. Doubtful crops are left out, because they were picked for being hard."""
    sides = [
        (who, {crop: labels for crop, labels in answers.items() if (who, crop) not in evidence.doubtful})
        for who, answers in evidence.experts.items()
    ]
    return [pair for a, b in combinations(sides, 2) if (pair := _compare_raters(evidence, a, b)).images]


def compare_with_crowd(evidence: AgreementVotes) -> list[RaterPair]:
    played = choices_by_crop(evidence.plays)
    crowds = [(name, played, not random) for name, random in PLAYER_METHODS.items()]
    crowds.append(("The cleaners' majority", evidence.cleaners, True))
    pairs = (
        _compare_raters(evidence, (name, votes), e, vote)
        for name, votes, vote in crowds
        for e in evidence.experts.items()
    )
    return [pair for pair in pairs if pair.images]


def mean_kappa(pairs: list[RaterPair]) -> float | None:
    """The mean kappa at species level, with each pair weighted by the number of images that it shares."""
    kappas = [pair.species for pair in pairs if pair.species]
    return fmean([k.mean for k in kappas], [k.images for k in kappas]) if kappas else None


def _at_taxon_level(evidence: AgreementVotes, answers: LabelsByImage, family: bool) -> LabelsByImage:
    return agreement.to_family_level(answers, evidence.taxonomy.family) if family else answers


def _expert_answers_on(evidence: AgreementVotes, votes: LabelsByImage) -> list[LabelsByImage]:
    """Each expert's answers on the crops that have these votes."""
    return [{crop: answers[crop] for crop in votes.keys() & answers} for answers in evidence.experts.values()]


def _ndcg(evidence: AgreementVotes, votes: LabelsByImage, k: int, random: bool) -> dict[int, float]:
    return agreement.ndcg_by_image(votes, evidence.experts.values(), k, random_player=random)


def ndcg_rows(evidence: AgreementVotes) -> list[tuple[str, list[float]]]:
    """For each method: NDCG@1 and @5 at species level, then at family level."""
    played = choices_by_crop(evidence.plays)
    sides = (played, *_expert_answers_on(evidence, played))
    levels = [[_at_taxon_level(evidence, side, family) for side in sides] for family in (False, True)]
    counts = [Counter(agreement.ndcg_cases(votes, experts).values()) for votes, *experts in levels]
    return [
        (name, [agreement.mean_ndcg(each, k, random_player=random) for each in counts for k in NDCG_RANKS])
        for name, random in PLAYER_METHODS.items()
        if all(counts)
    ]


@dataclass(frozen=True)
class ModeTest:
    group: str
    who: str
    rows: list[tuple[str, list[ModeComparison]]]  # for each method, at each of RANKS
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


def _is_novice(session: QuizSession) -> bool:
    return GameMode.PRESENT not in session.earlier


def _is_first_session(session: QuizSession) -> bool:
    return not session.earlier


SessionFilter = Callable[[QuizSession], bool]
# Each group has a title, a description, and two filters: the sessions that count in the mode where the right
# answer is always there, and those that count in the mode where it may be missing.
PLAYER_GROUPS: list[tuple[str, str, SessionFilter, SessionFilter]] = [
    ("New players", "who had not played the first mode", lambda _: True, _is_novice),
    (
        "Returning players",
        "who had played the first mode before",
        lambda _: True,
        lambda s: not _is_novice(s),
    ),
    ("First sessions", "of each player only, in both modes", _is_first_session, _is_first_session),
]


def compare_game_modes(evidence: AgreementVotes) -> list[ModeTest]:
    def votes(mode: GameMode, chosen: SessionFilter) -> LabelsByImage:
        return choices_by_crop(
            [play for play in evidence.plays if play.session.mode == mode and chosen(play.session)]
        )

    tests = []
    for group, who, first, second in PLAYER_GROUPS:
        a, b = votes(GameMode.PRESENT, first), votes(GameMode.REMOVED, second)
        rows = []
        for name, random in PLAYER_METHODS.items():
            both = [
                agreement.compare_modes(_ndcg(evidence, a, k, random), _ndcg(evidence, b, k, random))
                for k in NDCG_RANKS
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


def others_rates(evidence: AgreementVotes) -> list[tuple[str, float, int]]:
    """How often players said "others", with and without an expert's answer among the candidates."""
    said: dict[str, list[bool]] = {"was missing": [], "was there": []}
    for play in evidence.plays:
        allowed = {each for answers in evidence.experts.values() for each in answers.get(play.crop, ())}
        if play.offered and allowed:
            said["was missing" if allowed.isdisjoint(play.offered) else "was there"].append(not play.species)
    return [(case, fmean(answers), len(answers)) for case, answers in said.items() if answers]


def confusion_counts(
    evidence: AgreementVotes, votes: LabelsByImage, family: bool
) -> dict[tuple[str, str], int]:
    """Count images by the experts' majority and the crowd's majority. Images with a tie are left out."""
    pooled: dict[int, list[int]] = {}
    for answers in _expert_answers_on(evidence, votes):
        for crop, labels in _at_taxon_level(evidence, answers, family).items():
            pooled.setdefault(crop, []).extend(set(labels))
    truth, names = agreement.majority_labels(pooled), evidence.taxonomy.names
    counts = Counter(
        (names[truth[crop][0]], names[given[0]])
        for crop, given in agreement.majority_labels(_at_taxon_level(evidence, votes, family)).items()
        if len(given) == len(truth.get(crop, ())) == 1
    )
    return dict(counts)


def taxa_without_family(evidence: AgreementVotes) -> list[str]:
    named = {each for answers in evidence.experts.values() for labels in answers.values() for each in labels}
    return [evidence.taxonomy.names[each] for each in sorted(named & evidence.taxonomy.no_family)]


class AgreementReport:
    def __init__(self, project: Project) -> None:
        self._evidence = evidence = read_agreement_votes(project)
        self._crowds = {"Players": choices_by_crop(evidence.plays), "Cleaners": evidence.cleaners}
        self.voted = [name for name, votes in self._crowds.items() if votes]
        self.confusion = cache(self._confusion)
        among, against = compare_experts(evidence), compare_with_crowd(evidence)
        sides = {"Among experts": among}
        for pair in against:
            sides.setdefault(pair.first, []).append(pair)
        means = {name: mean_kappa(pairs) for name, pairs in sides.items()}
        self.figures: dict[str, Any] = {
            "found": evidence,
            "headlines": [(name, k, kappa_strength(k)) for name, k in means.items() if k is not None],
            "among": among,
            "against": against,
            "without_family": taxa_without_family(evidence),
            "rankings": ndcg_rows(evidence),
            "modes": compare_game_modes(evidence),
            "others": others_rates(evidence),
        }

    def _confusion(self, crowd: str, family: bool) -> dict[tuple[str, str], int]:
        return confusion_counts(self._evidence, self._crowds[crowd], family)


def agreement_report(project: Project) -> AgreementReport:
    """The project's report, from a cache. Requests share it, so do not change it."""
    return _cached_report(project, _votes_fingerprint(project))


@lru_cache(maxsize=4)
def _cached_report(project: Project, _state: Hashable) -> AgreementReport:
    return AgreementReport(project)
