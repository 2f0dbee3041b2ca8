"""Reads releases and the versions that can be released. It also says what a version was made from, in words
that outlive the rows they describe, and how to cite a release.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Count, F, QuerySet, Sum

from annotator.best.models import BestGroundTruth, Release, ReleasedVideo
from annotator.core.annotation import Annotation
from annotator.core.errors import InputError
from annotator.core.formats import checksum
from annotator.core.formats.interface import ExportClip
from annotator.core.serialization import unpack_annotation
from annotator.core.wording import format_count
from annotator.groundtruth.models import PLAYERS, GroundTruth
from annotator.projects.models import Project
from annotator.videos.models import Video, true_clock


def annotations(release: Release) -> Iterator[tuple[Video, Annotation]]:
    """Each video with its annotation as it was frozen, one in memory at a time."""
    for row in released_videos(release):
        yield row.video, read_released_clip(row).annotation


def released_videos(release: Release) -> QuerySet[ReleasedVideo]:
    if not release.checksum:
        raise InputError(f"The release '{release.title}' has not finished freezing.")
    return release.videos.select_related("video").defer("packed")


def read_released_clip(row: ReleasedVideo) -> ExportClip:
    packed = ReleasedVideo.objects.values_list("packed", flat=True).get(pk=row.pk)  # not kept on the row
    fields = row.clip
    if "timing" not in fields and row.video.file_rate and row.video.frame_count == fields["frame_count"]:
        # An earlier Shoalmark froze only the true rate. The file's own clock has not changed since.
        clock = true_clock(row.video.frame_count, fields["rate"], row.video.file_rate, row.video.timing)
        fields = {**fields, "timing": clock.to_json(), "file_timing": row.video.file_clock.to_json()}
    clip = ExportClip(annotation=unpack_annotation(zlib.decompress(packed)), **fields)
    if checksum.clip_checksum(clip) != row.checksum:
        raise InputError(f"The copy of {row} no longer matches its checksum. Restore it from a backup.")
    return clip


def releases_with_totals(project: Project) -> QuerySet[Release]:
    return project.releases.annotate(
        video_count=Count("videos"),
        track_count=Sum("videos__track_count"),
        object_count=Sum("videos__object_count"),
    ).order_by("-pk")


def releasable_versions(project: Project) -> QuerySet[BestGroundTruth]:
    """The versions that can be released: those that rest on somebody's work."""
    return _releasable(BestGroundTruth.objects.all(), project)


def _releasable(versions: QuerySet[BestGroundTruth], project: Project) -> QuerySet[BestGroundTruth]:
    versions = versions.filter(video__project=project, people__gt=0)
    return versions.select_related("video__deployment").order_by("video__name", "video_id", "-version")


def pinned_versions(release: Release) -> QuerySet[BestGroundTruth]:
    return BestGroundTruth.objects.filter(
        video__released__release=release, video__released__version=F("version")
    )


def current_releasable_versions(project: Project) -> QuerySet[BestGroundTruth]:
    return _releasable(BestGroundTruth.objects.current(), project)


LabelledInput = dict[str, Any]


def labelled_inputs(versions: Sequence[BestGroundTruth]) -> list[list[LabelledInput]]:
    """Each version's ground truths, with their authors' names."""
    rows = GroundTruth.objects.filter(video__in=[best.video_id for best in versions]).select_related("author")
    authors = {row.pk: row.author_label for row in rows}
    return [
        [
            {
                **used,
                "label": authors.get(used["ground_truth"], PLAYERS if used.get("players") else "Somebody"),
            }
            for used in best.inputs
        ]
        for best in versions
    ]


def _input_label(used: LabelledInput) -> str:
    return "The players' ground truth" if used.get("players") else f"{used['label']}'s ground truth"


def explain_differences(old: BestGroundTruth, new: BestGroundTruth) -> Iterator[str]:
    """Say in sentences why two versions differ."""
    # The players' ground truth is a new row after every run.
    before, after = (
        {PLAYERS if used.get("players") else used["ground_truth"]: used for used in each}
        for each in labelled_inputs([old, new])
    )
    for key, used in after.items():
        whose, earlier = _input_label(used), before.get(key)
        if earlier is None:
            yield f"{whose} was added{', as gold' if used['gold'] else ''}."
            continue
        if earlier["revision"] != used["revision"]:
            yield f"{whose} went from revision {earlier['revision']} to {used['revision']}."
        if earlier["gold"] != used["gold"]:
            yield f"{whose} {'became' if used['gold'] else 'is no longer'} gold."
    yield from (f"{_input_label(used)} was left out." for key, used in before.items() if key not in after)
    for part, noun in (("rulings", "Experts' rulings"), ("gold", "Gold stretches")):
        had, has = (set(best.review.get(part, ())) for best in (old, new))
        counts = ((len(has - had), "new"), (len(had - has), "withdrawn"))
        if had != has:
            yield f"{noun}: {', '.join(f'{count:,} {word}' for count, word in counts if count)}."
    if old.review.get("species") != new.review.get("species"):
        yield "The species votes on its crops changed."
    for part, noun in (("history", "People's records on other videos"), ("ancestry", "Genera or families")):
        then_used, now_used = (best.priors.get(part, {}) for best in (old, new))
        # New work brings new people and names with it, so those are not reported as a change.
        same_work = old.inputs == new.inputs
        keys = then_used.keys() | now_used.keys() if same_work else then_used.keys() & now_used.keys()
        if any(then_used.get(key) != now_used.get(key) for key in keys):
            yield f"{noun} changed."
    if old.inputs == new.inputs and old.priors.get("window") != new.priors.get("window"):
        yield "The analysed period changed."
    if old.method != new.method:
        yield f"The method went from {old.method} to {new.method}."
    then, now = old.watched, new.watched
    for frames, word in ((now - then, "newly"), (then - now, "no longer")):
        if len(frames):
            yield f"{format_count(len(frames), 'frame')} {word} surveyed."


_TEX_ESCAPES = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


def plain_citation(release: Release, url: str) -> str:
    return (
        f"{'; '.join(release.creators)} ({release.date.year}). {release.title} [Data set]. "
        f"{release.project.name}. {url} (SHA-256 {release.checksum})"
    )


def bibtex_citation(release: Release, url: str) -> str:
    fields = {
        "author": " and ".join(map(_escape_tex, release.creators)),
        "title": f"{{{_escape_tex(release.title)}}}",
        "year": release.date.year,
        "publisher": _escape_tex(release.project.name),
        "url": url,
        "note": f"Data set. SHA-256 {release.checksum}",
    }
    body = ", ".join(f"{name} = {{{value}}}" for name, value in fields.items())
    return f"@misc{{shoalmark-{release.checksum[:8]}, {body}}}"


def _escape_tex(text: str) -> str:
    return re.sub(r"[\\~^{}&%$#_]", lambda found: _TEX_ESCAPES.get(found[0], "\\" + found[0]), text)
