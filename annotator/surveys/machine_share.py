"""Finds what in people's ground truths no person vouches for, so that it is not published as theirs."""

from collections import defaultdict

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.best.models import BestGroundTruth, Listing
from annotator.core.annotation import Coverage, Origin
from annotator.core.formats.rows import MIN_HUMAN_SCORE
from annotator.core.survey.occurrences import MachineShare, Spans
from annotator.gallery.models import Stretch
from annotator.groundtruth.models import GroundTruth, GroundTruthKind, Object, Track
from annotator.projects.models import Project
from annotator.projects.taxa import taxon_names
from annotator.species.models import Crop, Vote, VoteAnswer, VoteSource

# An object with `support` is from an export of merged work, whose score is the people's agreement.
_NOT_SCORED = Q(certainty=None) | Q(certainty__gte=MIN_HUMAN_SCORE) | Q(attributes__has_key="support")
_A_PERSONS_MARK = Q(origin=Origin.ACCEPTED) | (~Q(origin=Origin.MACHINE) & _NOT_SCORED)
# A fish's video, taxon id, first frame, the frame after its last, and whether a person vouches for it.
_Fish = tuple[int, int, int, int, bool]


def machine_share_of_best(project: Project, versions: QuerySet[BestGroundTruth]) -> MachineShare:
    work = _peoples_work(project).filter(submitted_revision__isnull=False)
    doubted = _machines_tracks(_peoples_work(project))
    rows = list(doubted.values_list("ground_truth__video", "ground_truth", "key"))
    unconfirmed, unseen = {(owner, key) for _, owner, key in rows}, _names_only_from_clusters(project)

    def is_vouched(video: int, taxon: int, sources: list[dict[str, object]]) -> bool:
        own = [each for each in sources if (each["ground_truth"], each["track"]) not in unconfirmed]
        is_named = (video, taxon) not in unseen or any(each["taxon"] == taxon for each in own)
        return is_named and bool(own or not sources)

    videos = {video for video, _, _ in rows} | {video for video, _ in unseen}
    listed = Listing.objects.filter(best__in=versions.filter(video__in=videos), track__taxon__isnull=False)
    columns = (f"track__{name}" for name in ("video", "taxon", "start", "stop", "ruled", "sources"))
    fish = [
        (video, taxon, start, stop, bool(ruled) or is_vouched(video, taxon, sources))
        for video, taxon, start, stop, ruled, sources in listed.values_list(*columns)
    ]
    return MachineShare(_unconfirmed_taxa(project, fish), _gallery_only(work))


def machine_share_of_person(project: Project, username: str) -> MachineShare:
    work = _peoples_work(project).filter(author__username__iexact=username)
    videos = _machines_tracks(work).values("ground_truth__video")
    named = Track.objects.filter(ground_truth__in=work.filter(video__in=videos), taxon__isnull=False)
    tracks = named.annotate(by_a_person=_has_a_persons_mark())
    columns = ("ground_truth__video", "taxon", "first_frame", "last_frame", "by_a_person")
    fish = [(video, taxon, a, b + 1, own) for video, taxon, a, b, own in tracks.values_list(*columns)]
    return MachineShare(_unconfirmed_taxa(project, fish), _gallery_only(work))


def _peoples_work(project: Project) -> QuerySet[GroundTruth]:
    kinds = (GroundTruthKind.DRAWN, GroundTruthKind.IMPORTED)
    return GroundTruth.objects.filter(video__project=project, kind__in=kinds)


def _has_a_persons_mark() -> Exists:
    return Exists(Object.objects.filter(_A_PERSONS_MARK, track=OuterRef("pk"), outside=False))


def _machines_tracks(work: QuerySet[GroundTruth]) -> QuerySet[Track]:
    """A detector's tracks that came in people's files."""
    return Track.objects.filter(~_has_a_persons_mark(), ground_truth__in=work)


def _names_only_from_clusters(project: Project) -> set[tuple[int, int]]:
    """The videos and taxa whose crops all have their name from a cluster, and were shown to nobody."""
    seen = Vote.objects.filter(crop=OuterRef("pk"), answer=VoteAnswer.IS).exclude(source=VoteSource.INHERITED)
    crops = Crop.objects.filter(project=project, video__isnull=False, label__taxon__isnull=False)
    rows = set(crops.annotate(seen=Exists(seen)).values_list("video", "label__taxon", "seen").distinct())
    return {(video, taxon) for video, taxon, _ in rows if (video, taxon, True) not in rows}


def _unconfirmed_taxa(project: Project, fish: list[_Fish]) -> dict[int, dict[str, Spans]]:
    names = taxon_names(project.pk) if fish else {}
    found: dict[int, dict[str, Spans]] = defaultdict(dict)
    for video, taxon, _, _, is_vouched in fish:
        if not is_vouched:
            found[video][names[taxon]] = []
    for video, taxon, start, stop, is_vouched in fish:
        if is_vouched and names[taxon] in found.get(video, ()):
            found[video][names[taxon]].append((start, stop))
    return dict(found)


def _gallery_only(work: QuerySet[GroundTruth]) -> dict[int, Spans]:
    """By video, the frames that are covered only because somebody searched them in the gallery."""
    searched, own = defaultdict(list), defaultdict(list)
    theirs = work.filter(video=OuterRef("video"), author=OuterRef("user"))
    stretches = Stretch.objects.filter(Exists(theirs), covered=True)
    for video, user, start, stop in stretches.values_list("video", "user", "start", "stop"):
        searched[video].append((start, stop))
        own[video, user].append((start, stop))
    left = {video: Coverage.of(spans) for video, spans in searched.items()}
    for video, author, coverage in work.filter(video__in=left).values_list("video", "author", "coverage"):
        left[video] -= Coverage.of(coverage) - Coverage.of(own[video, author])
    return {video: list(frames.ranges) for video, frames in left.items() if frames}
