"""Shows a page of tiles, with the names that are likeliest at that moment."""

from typing import Any

from django.db.models import QuerySet

from annotator.core import gallery
from annotator.core.appearance.naming import Suggestion
from annotator.gallery.loops import close_up_loop, whole_frame_loop
from annotator.gallery.models import Page, Stretch, Tile
from annotator.gallery.selectors import unanswered_tiles
from annotator.naming.access import videos_open_to_answers
from annotator.naming.services import suggest_for_proposals
from annotator.projects.models import Project, User
from annotator.videos.models import Video

KEPT_PAGES = 200  # of each person in a project. An older one can no longer be answered or taken back.


def start_page(user: User, project: Project) -> Page:
    old = list(Page.objects.filter(user=user, project=project).order_by("-pk")[KEPT_PAGES - 1 :])
    Stretch.with_deleted.filter(page__in=old, answered=False).delete()
    Page.objects.filter(pk__in=[page.pk for page in old]).delete()
    return Page.objects.create(user=user, project=project)


def tiles_in_reach(page: Page) -> QuerySet[Tile]:
    """Since the page was dealt, a video may have been deleted, or become the person's task."""
    tiles = page.tiles.filter(video__in=videos_open_to_answers(page.user, page.project))
    return tiles.select_related("video").order_by("pk")


def show_tiles(page: Page) -> dict[str, Any]:
    """The tiles in the order shown: grouped by suggested species, with the least sure of each group last."""
    tiles = unanswered_tiles(page.user, list(tiles_in_reach(page)))
    tracks = [tile.track for tile in tiles]
    if not tiles:
        return {"tiles": [], "names_pending": False}
    drawn = [(tile.video, track) for tile, track in zip(tiles, tracks, strict=True) if tile.drawn_id]
    suggested = suggest_for_proposals(
        page.user, page.project, {tile.video for tile in tiles}, also_asked=drawn
    )
    names = [suggested.by_proposal.get((tile.video_id, tile.lineage), Suggestion()) for tile in tiles]
    verdicts = list(map(gallery.suggest_for_tile, tracks, names, [tile.taxon_id for tile in tiles]))

    def tile_json(place: int, is_fish: bool) -> dict[str, Any]:
        tile = tiles[place]
        return {
            "id": tile.pk,
            **describe_place(tile.video, tracks[place].frames.item(0), tracks[place].frames.item(-1)),
            "loop": close_up_loop(tile.video, tracks[place]),
            "is_fish": is_fish,
            "taxon": verdicts[place].species,
            "guesses": verdicts[place].guesses,
        }

    groups = gallery.arrange_page(verdicts)
    return {
        "tiles": [tile_json(place, group.is_fish) for group in groups for place in group.tiles],
        "names_pending": bool(suggested.waiting),
    }


def describe_place(video: Video, first: int, last: int) -> dict[str, Any]:
    """Where a loop comes from: a time in a video, or a picture of a set."""
    if video.frames_are_linked:
        minutes, seconds = divmod(int(video.clock.seconds(first)), 60)
        where = f"{minutes}:{seconds:02} in {video.name}"
    else:
        where = f"{video.pictures.get(frame=first).name} in {video.name}"
    return {"video": video.pk, "first": first, "last": last, "where": where}


def loop_addresses(page: Page) -> list[str]:
    """The page's pictures, which can be fetched before it is shown."""
    close_ups = (close_up_loop(tile.video, tile.track) for tile in tiles_in_reach(page))
    stretches = page.stretches.select_related("video").order_by("pk")
    whole = (whole_frame_loop(each.video, each.start, each.stop, []) for each in stretches)
    return [loop["url"] for loop in (*close_ups, *whole)]
