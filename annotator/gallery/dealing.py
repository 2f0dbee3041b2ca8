"""Chooses the tracks of a person's next page. `pages` shows any list of tracks, wherever it came from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from django.db.models import Avg, Exists, OuterRef, QuerySet

from annotator.core.annotation import Coverage
from annotator.core.gallery import PAGE_TILES, page_size, track_worth
from annotator.gallery.models import Page, Proposal, Tile, pack_track
from annotator.gallery.pages import start_page
from annotator.gallery.selectors import Pile, read_own_fish
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, Track
from annotator.naming.access import teaching_ground_truths
from annotator.projects.models import User
from annotator.projects.taxa import taxon_ids
from annotator.videos.files import original_is_intact


def rank_proposals(run: GroundTruth) -> None:
    tracks = run.tracks.annotate(certainty=Avg("keyframes__certainty", default=1))
    rows = tracks.values_list("key", "lineage", "object_count", "certainty")
    Proposal.objects.bulk_create(
        [
            Proposal(run=run, key=key, lineage=lineage, worth=track_worth(length, certainty))
            for key, lineage, length, certainty in rows
        ],
        ignore_conflicts=True,
    )


def unranked_runs(pile: Pile) -> QuerySet[GroundTruth]:
    """Such as the runs that a version with no gallery stored."""
    return pile.runs.filter(
        Exists(Track.objects.filter(ground_truth=OuterRef("pk"))),
        ~Exists(Proposal.objects.filter(run=OuterRef("pk"))),
    )


def deal_tiles(pile: Pile) -> Page | None:
    """The fish that the person drew come first, and then the waiting proposals that are worth most."""
    for run in unranked_runs(pile):
        rank_proposals(run)
    size = page_size(_named_fish(pile))
    in_hand = Tile.objects.filter(page__in=pile.pages_in_hand, drawn__isnull=False).values("drawn")
    drawn = pile.waiting_drawn_fish().exclude(pk__in=in_hand).order_by("pk")[:size]
    tiles = [
        Tile(video_id=fish.video_id, drawn=fish, lineage=fish.track.lineage, packed=fish.packed)
        for fish in drawn
    ]
    waiting = iter(pile.proposals_to_deal().values_list("pk", "run", "key"))
    while batch := list(islice(waiting, size - len(tiles))):
        tiles += _tiles_of(pile.user, batch)
    if not tiles:
        return None
    page = start_page(pile.user, pile.project)
    for tile in tiles:
        tile.page = page
    Tile.objects.bulk_create(tiles)
    return page


def _named_fish(pile: Pile) -> int:
    """Everybody's names teach, so a newcomer starts with full pages. An open page counts too."""
    named = Track.objects.filter(ground_truth__in=teaching_ground_truths(pile.project), taxon__isnull=False)
    own = Track.objects.filter(ground_truth__in=pile.own_work, taxon=None)
    in_hand = Tile.objects.filter(page__in=pile.pages_in_hand, page__user=pile.user)
    return sum(rows[:PAGE_TILES].count() for rows in (named, own, in_hand))


def _tiles_of(user: User, proposals: Sequence[tuple[int, int, str]]) -> Iterator[Tile]:
    """A proposal of a fish that the person has marked gets no tile, and is not looked at again."""
    by_run: defaultdict[int, dict[str, int]] = defaultdict(dict)
    for pk, run_id, key in proposals:
        by_run[run_id][key] = pk
    for run in GroundTruth.objects.filter(pk__in=by_run).select_related("video"):
        video, ids = run.video, by_run[run.pk]
        if not (video.is_stills or original_is_intact(video)):
            continue
        if not (tracks := store.read_ground_truth(run, list(ids)).tracks):
            continue  # a new run has just replaced this one
        own = read_own_fish(user, video, Coverage.union(Coverage.of_frames(each.frames) for each in tracks))
        taxa = taxon_ids(video.project_id) if any(track.taxon for track in tracks) else {}
        for track in tracks:
            if own.has(track):
                for proposal in Proposal.objects.filter(pk=ids[track.key]):
                    proposal.marked_by.add(user)
            else:
                packed, taxon = pack_track(own.unmarked_part(track)[0]), taxa.get(track.taxon or "")
                yield Tile(video=video, lineage=track.lineage, taxon_id=taxon, packed=packed)
