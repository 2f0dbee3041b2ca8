"""Writes the answers to a page of tiles into the person's ground truths, and takes them back.

A confirmed track is a vote for that fish, and a rejection is about that proposal. Neither covers any frame.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import uuid4

import numpy as np
from django.db import transaction

from annotator.core.annotation import Coverage, Origin, Track
from annotator.core.errors import InputError
from annotator.core.gallery import join_tracks, keep_parts
from annotator.gallery.models import DrawnFish, Page, Proposal, Tile
from annotator.gallery.own_fish import counted_frames, with_details_of
from annotator.gallery.pages import tiles_in_reach
from annotator.gallery.selectors import read_own_fish, unanswered_tiles
from annotator.gallery.stretches import CLIENT, reopen_stretches, update_coverage
from annotator.groundtruth import store
from annotator.groundtruth.answers import record_answer, whole_track_change
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.rows import Json
from annotator.groundtruth.services import start_ground_truth
from annotator.projects.models import User
from annotator.projects.taxa import taxon_names
from annotator.videos.models import Video

MAX_KEY_LENGTH = 64


@dataclass(frozen=True)
class Verdict:
    """What a person says of one tile."""

    tile: int
    is_fish: bool
    taxon: int | None = None
    keep: Sequence[Sequence[int]] | None = None  # the first and last frame of each part
    joins: int | None = None  # the tile whose fish this one is part of


def _tiles_by_video(page: Page) -> dict[Video, list[Tile]]:
    """In order of id, which is the order in which videos are locked."""
    found: dict[Video, list[Tile]] = {}
    for tile in tiles_in_reach(page).order_by("video", "pk"):
        found.setdefault(tile.video, []).append(tile)
    return found


@transaction.atomic
def confirm_tiles(page: Page, verdicts: Sequence[Verdict], skip_unlisted_taxa: bool) -> int:
    """Returns how many came too late: the tile had been answered, or its video or species had gone."""
    names = taxon_names(page.project_id)
    said = {each.tile: each for each in verdicts if each.taxon is None or each.taxon in names}
    if not skip_unlisted_taxa and (
        unlisted := {each.taxon or 0 for each in verdicts if each.tile not in said}
    ):
        raise InputError(f"Species {min(unlisted)} is not in this project's list.")
    used = 0
    for video, dealt in _tiles_by_video(page).items():
        if not (tiles := [tile for tile in dealt if tile.pk in said]):
            continue
        truth = start_ground_truth(page.user, video)
        if tiles := unanswered_tiles(page.user, tiles):
            _confirm_in_video(page.user, truth, tiles, said, names)
            used += len(tiles)
    return len(verdicts) - used


def _confirm_in_video(
    user: User, truth: GroundTruth, tiles: list[Tile], said: dict[int, Verdict], names: dict[int, str]
) -> None:
    video, ids = truth.video, {name: pk for pk, name in names.items()}
    kept = {tile.pk: _kept_part(tile, said[tile.pk]) for tile in tiles if said[tile.pk].is_fish}
    fish: dict[int, list[Tile]] = {}
    for tile in (tile for tile in tiles if tile.pk in kept):
        head = said[tile.pk].joins
        is_piece = video.frames_are_linked and head in kept and said[head].joins is None
        fish.setdefault(head if head and is_piece else tile.pk, []).append(tile)

    changes: list[Json] = []
    accepted = set()
    if kept:
        own = read_own_fish(user, video, Coverage.union(Coverage.of_frames(t.frames) for t in kept.values()))
    for head, pieces in fish.items():
        pieces.sort(key=lambda tile: tile.pk != head)
        tracks = [kept[tile.pk] for tile in pieces]
        track, dots = own.unmarked_part(join_tracks(tracks) if len(tracks) > 1 else tracks[0])
        if not len(track):
            continue
        lineage = pieces[0].lineage
        name = names.get(said[head].taxon or 0)
        track = with_details_of(
            replace(track, key=_free_key(truth, lineage), lineage=lineage, taxon=name), dots
        )
        own.add(track, dots)
        accepted.add(lineage)
        changes += [_change_of(track, ids), *({"key": dot.key, "delete": True} for dot in dots)]
        pieces[0].replaced_dots = [_change_of(dot, ids) for dot in dots]
        for tile in pieces:
            tile.fish_key = track.key

    # A fish names one lineage, so its other pieces are put aside with the rejected, as in the editor.
    rejected = [tile.lineage for tile in tiles if tile.lineage not in accepted]
    record_answer(truth, {"tracks": changes, "reject": rejected}, CLIENT)
    for tile in tiles:
        tile.answered_in = truth
    Tile.objects.bulk_update(tiles, ["answered_in", "fish_key", "replaced_dots"])
    _set_drawn_fish_answered(user, video, tiles, True)


def _kept_part(tile: Tile, verdict: Verdict) -> Track:
    track = tile.track if verdict.keep is None else keep_parts(tile.track, verdict.keep)
    if not len(track):
        raise InputError("A fish is on none of the frames that are to be kept of it.")
    origins = np.where(track.origins == Origin.MACHINE, Origin.ACCEPTED, track.origins)
    return replace(track, origins=origins.astype(np.uint8))


def _change_of(track: Track, taxon_ids: dict[str, int]) -> Json:
    return whole_track_change(track, taxon_ids.get(track.taxon or "")) | {
        "attributes": dict(track.attributes)
    }


def _free_key(truth: GroundTruth, lineage: str) -> str:
    """The editor uses the same key, so that accepting the proposal there too makes no second fish."""
    is_free = len(lineage) <= MAX_KEY_LENGTH and not truth.tracks.filter(key=lineage).exists()
    return lineage if is_free else uuid4().hex


def _set_drawn_fish_answered(user: User, video: Video, tiles: Sequence[Tile], answered: bool) -> None:
    if drawn := [tile.drawn_id for tile in tiles if tile.drawn_id]:
        DrawnFish.objects.filter(pk__in=drawn).update(answered=answered)
        update_coverage(user, video)


@transaction.atomic
def take_back_tiles(page: Page) -> int:
    """Returns how many fish stay, because the person has changed or counted them on another screen since."""
    staying = 0
    for video, dealt in _tiles_by_video(page).items():
        if not (tiles := [tile for tile in dealt if tile.answered_in_id]):
            continue
        Video.objects.select_for_update().get(pk=video.pk)
        truth = GroundTruth.objects.get(pk=tiles[0].answered_in_id or 0)
        made = dict(
            truth.tracks.filter(key__in=[tile.fish_key for tile in tiles]).values_list("key", "client")
        )
        edited = {key for key, client in made.items() if client != CLIENT} | _counted_since(truth, tiles)
        staying += len(edited)
        tiles = [tile for tile in tiles if tile.fish_key not in edited]
        listed = taxon_names(page.project_id)
        dots = [dot for tile in tiles for dot in tile.replaced_dots]
        changes = [
            *({"key": key, "delete": True} for key in made.keys() - edited),
            *(dot if dot["taxon"] in listed else dot | {"taxon": None} for dot in dots),
        ]
        _set_drawn_fish_answered(page.user, video, tiles, False)
        going = store.read_ground_truth(truth, [t.fish_key for t in tiles if not t.drawn_id]).tracks
        reopen_stretches(page.user, video, Coverage.union(Coverage.of_frames(t.frames) for t in going))
        record_answer(truth, {"tracks": changes, "restore": [tile.lineage for tile in tiles]}, CLIENT)
        undone = Tile.objects.filter(pk__in=[tile.pk for tile in tiles])
        undone.update(answered_in=None, fish_key="", replaced_dots=[])
        # A proposal that was passed over as one of these fish is on offer again.
        Proposal.marked_by.through.objects.filter(user=page.user, proposal__run__video=video).delete()
    return staying


def _counted_since(truth: GroundTruth, tiles: Sequence[Tile]) -> set[str]:
    """The keys of the fish that are on a counted frame, unless they came there in the place of a dot."""
    if truth.submitted_revision is None or not truth.video.frames_are_linked:
        return set()
    work = store.read_submission(truth)
    counted = counted_frames(work, frames_are_linked=True)
    frames = {track.key: Coverage.of_frames(track.frames) for track in work.tracks}
    dotted = [(tile.fish_key, dot["put"][0]["frame"]) for tile in tiles for dot in tile.replaced_dots]
    for key, frame in dotted:
        frames[key] = frames.get(key, Coverage()) - Coverage.span(frame, frame + 1)
    return {tile.fish_key for tile in tiles if frames.get(tile.fish_key, Coverage()) & counted}
