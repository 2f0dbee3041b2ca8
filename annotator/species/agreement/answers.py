"""The votes on crops that experts have named, in the form that `core.metrics.agreement` takes."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from django.db.models import Case, Count, Min, Sum, When

from annotator.projects.ancestry import higher_names
from annotator.projects.models import Project, Rank, User
from annotator.species.experts.models import Pile
from annotator.species.models import Answer, Source, Vote

FOLDERS = "Trusted folders"

ByCrop = dict[int, list[int]]


class Taxonomy:
    """Gives every taxon name a number, so that a family has an id even if it is not in the species list."""

    def __init__(self, project: Project) -> None:
        taxa, above = list(project.taxa.all()), higher_names(project)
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
class Session:
    """A session of the matching game, with what its player had played before it."""

    mode: str
    earlier: frozenset[str]  # the modes that its player had played before it


class Play(NamedTuple):
    """One answer in the matching game."""

    crop: int
    session: Session
    species: list[int]  # empty if the player chose "others"
    offered: list[int]


@dataclass
class Evidence:
    """What experts, cleaners and players have said about the crops that experts have named."""

    taxonomy: Taxonomy
    experts: dict[str, ByCrop] = field(default_factory=dict)
    # (expert, crop) pairs that were named because the crowd was unsure
    doubtful: set[tuple[str, int]] = field(default_factory=set)
    cleaners: ByCrop = field(default_factory=dict)
    plays: list[Play] = field(default_factory=list)
    unnamed: int = 0  # the number of votes left out because their label has no species yet
    simulated: bool = False


def choices(plays: list[Play]) -> ByCrop:
    by_crop: ByCrop = {}
    for play in plays:
        if play.species:
            by_crop.setdefault(play.crop, []).extend(play.species)
    return by_crop


def state(project: Project) -> Hashable:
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


def gather(project: Project) -> Evidence:
    """Read the experts' names, and the cleaners' and players' votes on the same crops.

    Inherited labels are left out, because nobody looked at those crops. A person's own votes on a crop that
    they also named as an expert are left out, so that nobody is compared with themselves.
    """
    taxonomy = Taxonomy(project)
    votes = Evidence(taxonomy)
    gold = Vote.objects.filter(crop__project=project, expert=True, answer=Answer.IS)
    crowd = Vote.objects.filter(
        crop__in=gold.values("crop"),
        source__in=[Source.CLEANING, Source.GAME],
        answer__in=[Answer.IS, Answer.NONE],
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
        who = FOLDERS if source == Source.FOLDER else person
        votes.experts.setdefault(who, {})[crop] = taxa_of(label, alternative)
        votes.simulated |= user in simulated
        if screen in doubtful_screens:
            votes.doubtful.add((who, crop))
        if user and who != FOLDERS:
            named_by_voter.add((user, crop))
    sessions = _sessions(project)
    rows = crowd.values_list("user", "crop", "source", "label", "screen", "candidates").order_by("pk")
    for user, crop, source, label, screen, offered in rows:
        votes.simulated |= user in simulated
        if (user, crop) in named_by_voter:
            continue
        species = taxa_of(label)
        if label and not species:
            votes.unnamed += 1
        elif source == Source.GAME:
            votes.plays.append(Play(crop, sessions[user, screen], species, taxa_of(*offered or ())))
        elif species:
            votes.cleaners.setdefault(crop, []).extend(species)
    votes.experts = dict(sorted(votes.experts.items()))
    return votes


def _sessions(project: Project) -> dict[tuple[int | None, str], Session]:
    votes = Vote.objects.filter(crop__project=project, source=Source.GAME)
    played: defaultdict[object, set[str]] = defaultdict(set)
    sessions = {}
    for user, screen, mode, _ in (
        votes.values_list("user", "screen", "mode").annotate(at=Min("pk")).order_by("at")
    ):
        history = played[user or screen]  # a deleted player's sessions cannot be linked
        sessions[user, screen] = Session(mode, frozenset(history))
        history.add(mode)
    return sessions
