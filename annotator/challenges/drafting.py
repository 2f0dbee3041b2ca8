"""A challenge before it is published: its data, and which side each part is on."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import asdict
from random import SystemRandom

from django.db import models, transaction

from annotator.best.releases.models import Release
from annotator.best.releases.selectors import clip_of, videos_of
from annotator.challenges.models import Challenge, Entry, TruthTable
from annotator.challenges.rules import Task
from annotator.challenges.selectors import entries_of, hidden_videos
from annotator.core import splitting
from annotator.core.challenges.tables import read_truth
from annotator.core.errors import InputError
from annotator.core.formats.base import Source
from annotator.videos.models import Video


class Keep(models.TextChoices):
    DAY = "day", "Each recording, and each deployment's day"
    RECORDING = "recording", "Each recording only"
    DEPLOYMENT = "deployment", "Each deployment, to test on new places"


def draft_fish(challenge: Challenge, release: Release, share: float, keep: Keep) -> Challenge:
    """Save a draft with the release's videos split. Videos with no file to give out are left out."""
    entries = []
    for row in videos_of(release):
        if row.video.has_original:
            clip = clip_of(row)
            species = sorted({track.taxon for track in clip.annotation.tracks if track.taxon})
            entries.append(Entry(challenge=challenge, released=row, path=clip.path, species=species))
    if not entries:
        raise InputError("No video in this release has a file. Add the footage under Videos first.")
    numbers = splitting.together([_keys(entry.released.video, keep) for entry in entries])
    members = defaultdict(list)
    for entry, number in zip(entries, numbers, strict=True):
        members[number].append(entry)
    if len(members) < 2:
        raise InputError(
            "All these videos have to stay together, so they cannot be split. "
            "Keep less together, or release videos of other recordings."
        )
    taken = sides_elsewhere(challenge)
    groups = [
        splitting.SplitGroup(
            len(own),
            frozenset(name for entry in own for name in entry.species),
            any(not entry.released.object_count for entry in own),
            next((side for entry in own if (side := _side(entry, taken)) is not None), None),
        )
        for own in members.values()
    ]
    test = splitting.choose_test_groups(
        groups, share, SystemRandom(), needs=splitting.NAMED_FISH_AND_EMPTY_VIDEO
    )
    for entry, number in zip(entries, numbers, strict=True):
        entry.group, entry.in_test = number, number in test
    synonyms = {taxon.name: [taxon.common_name, *taxon.synonyms] for taxon in release.project.taxa.all()}
    names = {*release.species, *(name for entry in entries for name in entry.species)}
    challenge.release, challenge.species = release, {name: synonyms.get(name, []) for name in sorted(names)}
    with transaction.atomic():
        challenge.save()
        Entry.objects.bulk_create(entries)
    return challenge


def draft_ranked(challenge: Challenge, table: Source, share: float) -> Challenge:
    queries = read_truth(table, birds=challenge.task == Task.BIRDS, share=share, random=SystemRandom())
    names = {name for query in queries for name in (query.species, *query.background)}
    challenge.species = {name: [] for name in sorted(names)}
    rows = list(map(asdict, queries))
    with transaction.atomic():
        challenge.save()
        TruthTable.objects.create(challenge=challenge, queries=rows)
    return challenge


@transaction.atomic
def move(challenge: Challenge, group: int, *, to_test: bool) -> None:
    if Challenge.objects.select_for_update().get(pk=challenge.pk).published:
        raise InputError("The split cannot change once the challenge is published.")
    challenge.entries.filter(group=group).update(in_test=to_test)


def obstacle(challenge: Challenge) -> str | None:
    """Why this draft cannot be published, or None if it can."""
    if challenge.closed:
        return "The deadline has passed. Choose a later one."
    if challenge.task != Task.FISH:
        return None
    entries, taken = list(entries_of(challenge)), sides_elsewhere(challenge)
    for entry in entries:
        if _side(entry, taken) == (not entry.in_test):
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


def sides_elsewhere(challenge: Challenge) -> dict[Hashable, bool]:
    """For each recording that the project's other challenges have settled, whether it must be tested on."""
    hidden = hidden_videos().filter(project=challenge.project_id)
    given = Entry.objects.filter(
        challenge__project=challenge.project_id, challenge__published=True, in_test=False
    )
    trained = Video.objects.filter(pk__in=given.values("released__video"))
    sides = ((hidden, True), (trained, False))
    return {key: side for videos, side in sides for video in videos for key in _keys(video, Keep.RECORDING)}


def _side(entry: Entry, taken: dict[Hashable, bool]) -> bool | None:
    return next((taken[key] for key in _keys(entry.released.video, Keep.RECORDING) if key in taken), None)


def _keys(video: Video, keep: Keep) -> list[Hashable]:
    # The file's name still tells the recording after the video has been renamed.
    names = (video.name, video.file_name.rpartition(".")[0])
    keys = [
        ("video", video.pk),
        ("file", video.fingerprint),
        *(("recording", splitting.recording_of(name)) for name in names),
    ]
    if keep == Keep.DEPLOYMENT:
        keys.append(("deployment", video.deployment_id))
    if keep == Keep.DAY and video.recorded_at:
        keys.append(("day", f"{video.deployment_id} {video.recorded_at.date()}"))
    return [key for key in keys if key[1]]
