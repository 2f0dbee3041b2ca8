"""Drafts a challenge by splitting its data into training and test, and publishes it. Publishing fixes the
split at once, and then a job packs the two downloads.
"""

import zipfile
from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import asdict
from pathlib import Path
from random import SystemRandom
from typing import Any

from django.db import models, transaction

from annotator.best.models import Release
from annotator.best.releases.selectors import read_released_clip, released_videos
from annotator.challenges.models import Challenge, ChallengeTask, Entry, TruthTable
from annotator.challenges.selectors import challenge_entries, challenge_queries, hidden_test_videos
from annotator.core import splits
from annotator.core.annotation import Annotation, Coverage
from annotator.core.challenges.ranked import read_truth_table
from annotator.core.errors import InputError
from annotator.core.formats import lifeclef
from annotator.core.formats.csvfile import write_table
from annotator.core.formats.interface import ExportClip, SourceFile
from annotator.core.formats.notes import Notes
from annotator.core.progress import Progress
from annotator.jobs.services import enqueue_job
from annotator.projects.models import Project, User, new_token
from annotator.videos import files
from annotator.videos.models import Video
from annotator.videos.recordings import scene_numbers
from annotator.videos.selectors import video_dates


class KeepTogether(models.TextChoices):
    DAY = "day", "Each recording, and each deployment's day"
    RECORDING = "recording", "Each recording only"
    DEPLOYMENT = "deployment", "Each deployment, to test on new places"


def draft_fish_challenge(
    challenge: Challenge, release: Release, share: float, keep: KeepTogether
) -> Challenge:
    """Save a draft with the release's videos split. Videos with no file to give out are left out."""
    entries = []
    for row in released_videos(release):
        if row.video.has_original:
            clip = read_released_clip(row)
            species = sorted({track.taxon for track in clip.annotation.tracks if track.taxon})
            entries.append(Entry(challenge=challenge, released=row, path=clip.path, species=species))
    if not entries:
        raise InputError("No video in this release has a file. Add the footage under Videos first.")
    scenes, dates = scene_numbers(release.project), video_dates(release.project)
    numbers = splits.group_by_shared_keys(
        [
            _grouping_keys(video, keep, scenes, dates[video.pk].day)
            for video in (e.released.video for e in entries)
        ]
    )
    members = defaultdict(list)
    for entry, number in zip(entries, numbers, strict=True):
        members[number].append(entry)
    if len(members) < 2:
        raise InputError(
            "All these videos have to stay together, so they cannot be split. "
            "Keep less together, or release videos of other recordings."
        )
    taken = sides_in_other_challenges(challenge, scenes)
    groups = [
        splits.SplitGroup(
            len(own),
            frozenset(name for entry in own for name in entry.species),
            any(not entry.released.object_count for entry in own),
            next((side for entry in own if (side := _required_side(entry, taken, scenes)) is not None), None),
        )
        for own in members.values()
    ]
    test = splits.choose_test_groups(groups, share, SystemRandom(), needs=splits.NAMED_FISH_AND_EMPTY_VIDEO)
    for entry, number in zip(entries, numbers, strict=True):
        entry.group, entry.in_test = number, number in test
    synonyms = {taxon.name: [taxon.common_name, *taxon.synonyms] for taxon in release.project.taxa.all()}
    names = {*release.species, *(name for entry in entries for name in entry.species)}
    challenge.release, challenge.species = release, {name: synonyms.get(name, []) for name in sorted(names)}
    with transaction.atomic():
        challenge.save()
        Entry.objects.bulk_create(entries)
    return challenge


def draft_ranked_challenge(challenge: Challenge, table: SourceFile, share: float) -> Challenge:
    queries = read_truth_table(
        table, birds=challenge.task == ChallengeTask.BIRDS, share=share, random=SystemRandom()
    )
    names = {name for query in queries for name in (query.species, *query.background)}
    challenge.species = {name: [] for name in sorted(names)}
    rows = list(map(asdict, queries))
    with transaction.atomic():
        challenge.save()
        TruthTable.objects.create(challenge=challenge, queries=rows)
    return challenge


@transaction.atomic
def move_group(challenge: Challenge, group: int, *, to_test: bool) -> None:
    if Challenge.objects.select_for_update().get(pk=challenge.pk).published:
        raise InputError("The split cannot change once the challenge is published.")
    challenge.entries.filter(group=group).update(in_test=to_test)


def why_unpublishable(challenge: Challenge) -> str | None:
    """Why this draft cannot be published, or None if it can."""
    if challenge.closed:
        return "The deadline has passed. Choose a later one."
    if challenge.task != ChallengeTask.FISH:
        return None
    scenes = scene_numbers(challenge.project)
    entries, taken = list(challenge_entries(challenge)), sides_in_other_challenges(challenge, scenes)
    for entry in entries:
        if _required_side(entry, taken, scenes) == (not entry.in_test):
            how = "gives out" if entry.in_test else "hides"
            return f"Another challenge {how} the labels of {entry.path} or its recording. Move it."
    if all(entry.in_test for entry in entries):
        return "There is nothing to train on. Move some videos to training."
    tested = {name for entry in entries if entry.in_test for name in entry.species}
    if not tested:
        return "No test video has a named fish, so there is nothing to score. Move one to the test."
    if challenge.trained_only and tested.isdisjoint(trained_species(challenge)):
        return "No species is on both sides, so there is nothing to score. Move some videos."
    return None


def trained_species(challenge: Challenge) -> list[str]:
    lists = challenge.entries.filter(in_test=False).values_list("species", flat=True)
    return sorted({name for names in lists for name in names})


def sides_in_other_challenges(challenge: Challenge, scenes: Mapping[int, int]) -> dict[Hashable, bool]:
    """For each recording that the project's other challenges have settled, whether it must be tested on."""
    hidden = hidden_test_videos().filter(project=challenge.project_id)
    given = Entry.objects.filter(
        challenge__project=challenge.project_id, challenge__published=True, in_test=False
    )
    trained = Video.objects.filter(pk__in=given.values("released__video"))
    sides = ((hidden, True), (trained, False))
    return {
        key: side
        for videos, side in sides
        for video in videos
        for key in _grouping_keys(video, KeepTogether.RECORDING, scenes)
    }


def _required_side(entry: Entry, taken: dict[Hashable, bool], scenes: Mapping[int, int]) -> bool | None:
    keys = _grouping_keys(entry.released.video, KeepTogether.RECORDING, scenes)
    return next((taken[key] for key in keys if key in taken), None)


def _grouping_keys(
    video: Video, keep: KeepTogether, scenes: Mapping[int, int], day: str = ""
) -> list[Hashable]:
    # The file's name still tells the recording after the video has been renamed.
    names = (video.name, video.file_name.rpartition(".")[0])
    keys = [
        ("video", video.pk),
        ("scene", video.pk in scenes and str(scenes[video.pk])),
        ("file", video.fingerprint),
        *(("recording", splits.recording_from_name(name)) for name in names),
    ]
    if keep == KeepTogether.DEPLOYMENT:
        keys.append(("deployment", video.deployment_id))
    if keep == KeepTogether.DAY and day:
        keys.append(("day", f"{video.deployment_id} {day}"))
    return [key for key in keys if key[1]]


PACK_JOB = "challenges.pack"
SIDES = ("training", "test")


@transaction.atomic
def publish_challenge(challenge: Challenge, user: User) -> None:
    """Fix the split and queue the job that packs it. Calling it again packs again, if that job stopped."""
    # Two drafts take turns, so that each is checked against the other.
    Project.objects.select_for_update().get(pk=challenge.project_id)
    challenge = Challenge.objects.select_for_update().get(pk=challenge.pk)
    if challenge.ready or (challenge.job and challenge.job.active):
        return
    if why := why_unpublishable(challenge):
        raise InputError(why)
    challenge.published = True
    challenge.scored_species = trained_species(challenge) if challenge.trained_only else None
    challenge.job = enqueue_job(
        PACK_JOB,
        challenge.project,
        title=f"Publish {challenge.title}",
        input={"challenge": challenge.pk},
        user=user,
        key=f"challenge:{challenge.pk}",
    )
    challenge.save()


def renew_join_link(challenge: Challenge) -> None:
    Challenge.objects.filter(pk=challenge.pk).update(token=new_token())


def delete_challenge(challenge: Challenge) -> None:
    with transaction.atomic():
        challenge = Challenge.objects.select_for_update().get(pk=challenge.pk)
        if challenge.participants.exists():
            raise InputError("People have joined this challenge, so it stays. Set its deadline to close it.")
        if challenge.job and challenge.job.active:
            raise InputError("It is being published. Wait for that, or cancel its job.")
        Challenge.objects.filter(pk=challenge.pk).delete()
    for side in SIDES:
        getattr(challenge, side).delete(save=False)


def write_species_list(challenge: Challenge, folder: Path) -> None:
    scored = challenge.species if challenge.scored_species is None else challenge.scored_species
    rows = ((name, "yes" if name in scored else "no") for name in sorted(challenge.species))
    write_table(folder / "species.csv", ["species", "scored"], rows)


def write_fish_download(
    challenge: Challenge, in_test: bool, folder: Path, archive: zipfile.ZipFile, progress: Progress
) -> int:
    entries, rows = list(challenge_entries(challenge).filter(in_test=in_test)), list[list[Any]]()
    for done, entry in enumerate(entries):
        progress(done / len(entries), entry.path)
        video, fields = entry.released.video, entry.released.clip
        if video.is_stills:
            name = f"videos/{entry.path}/"
            _pack_pictures(video, fields["frame_count"], f"{folder.name}/{name}", archive)
        else:
            name = f"videos/{entry.path}{Path(video.file_name).suffix}"
            archive.write(files.original_path(video), f"{folder.name}/{name}", zipfile.ZIP_STORED)
        # A test video's labels are never even read.
        blank = Annotation(coverage=Coverage.whole(fields["frame_count"]))
        clip = ExportClip(annotation=blank, **fields) if in_test else read_released_clip(entry.released)
        list(lifeclef.write_lifeclef([clip], [], folder / ("empty-run" if in_test else "labels"), Notes()))
        labelled = " ".join(f"{start}-{stop - 1}" for start, stop in clip.annotation.coverage.ranges)
        size = (clip.width, clip.height) if video.frames_are_linked else ("", "")
        rows.append([name, clip.frame_count, *size, *([] if in_test else [labelled])])
    header = ["file", "frames", "width", "height", *([] if in_test else ["frames_labelled"])]
    write_table(folder / "videos.csv", header, rows)
    return len(entries)


def _pack_pictures(video: Video, count: int, folder: str, archive: zipfile.ZipFile) -> None:
    """Each is named by its frame's number, which the labels use. Its own name might tell its species."""
    for picture in video.pictures.filter(frame__lt=count):
        name = f"{folder}{picture.frame:06}{Path(picture.name).suffix.lower()}"
        with files.open_picture(picture) as stream:
            archive.writestr(name, stream.read(), zipfile.ZIP_STORED)


def write_ranked_download(challenge: Challenge, in_test: bool, folder: Path) -> int:
    queries = [query for query in challenge_queries(challenge) if query.in_test == in_test]
    rows = [
        [query.name, file, query.species, query.author, "; ".join(query.background)]
        for query in queries
        for file in query.files or [""]
    ]
    header = ["query", "file", "species", "author", "background"]
    width = 2 if in_test else 5 if challenge.task == ChallengeTask.BIRDS else 4
    write_table(
        folder / ("queries.csv" if in_test else "labels.csv"), header[:width], (r[:width] for r in rows)
    )
    return len(queries)
