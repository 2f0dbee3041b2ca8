from typing import Any

from rest_framework import serializers

from annotator.core.annotation import MAX_COORDINATE
from annotator.core.gallery import LOOP_FRAMES, PAGE_STRETCHES, PAGE_TILES
from annotator.gallery.loops import WIDEST_CELL
from annotator.gallery.pages import KEPT_PAGES
from annotator.groundtruth.serializers import BoxField, frame_ranges_field, whole_number_field

CELL_NUMBERS = 5  # a frame, x, y, w and h


def _boxes_field() -> serializers.ListField:
    return serializers.ListField(
        child=serializers.ListField(child=BoxField()),
        help_text="For each frame of the loop, its boxes: x, y, w and h as shares of the picture.",
    )


class GalleryDealSerializer(serializers.Serializer):
    video = whole_number_field(required=False, allow_null=True, help_text="Only this video.")
    second_opinion = serializers.BooleanField(default=False, help_text="Also what others have answered.")
    missed = serializers.BooleanField(default=False, help_text="Stretches to search, instead of tracks.")
    holding = serializers.ListField(
        child=whole_number_field(), max_length=KEPT_PAGES, default=list, help_text="Pages that you have open."
    )


class LoopSerializer(serializers.Serializer):
    url = serializers.CharField(help_text="One JPEG, with the frames in rows of eight.")
    frames = serializers.ListField(child=serializers.IntegerField())
    boxes = _boxes_field()


class LoopedSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    video = serializers.IntegerField()
    first = serializers.IntegerField()
    last = serializers.IntegerField()
    where = serializers.CharField()
    loop = LoopSerializer()


class GalleryTileSerializer(LoopedSerializer):
    is_fish = serializers.BooleanField(help_text="Whether it probably is one.")
    taxon = serializers.IntegerField(allow_null=True, help_text="Null if it is like nothing named so far.")
    guesses = serializers.ListField(child=serializers.IntegerField(), help_text="The likeliest taxa.")


class GalleryStretchSerializer(LoopedSerializer):
    has_bad_end = serializers.BooleanField(help_text="A confirmed fish appears or vanishes in open water.")


class GalleryTaxonSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    commonName = serializers.CharField()


class GalleryDealtSerializer(serializers.Serializer):
    page = serializers.IntegerField(allow_null=True, help_text="Null if nothing is left to deal.")
    loops = serializers.ListField(child=serializers.CharField(), help_text="Its pictures, to fetch ahead.")
    waiting = serializers.IntegerField(help_text="Tracks that wait for you.")
    with_others = serializers.IntegerField(help_text="With no page, the tracks that others have taken on.")
    detecting = serializers.IntegerField(help_text="Videos that the detector has yet to finish.")
    unanalysed = serializers.IntegerField(help_text="Videos that it has not been run on.")
    has_videos = serializers.BooleanField()
    in_tasks = serializers.IntegerField(
        help_text="Videos that are left out until your tasks on them are done."
    )
    drafts = serializers.ListField(
        child=serializers.IntegerField(),
        help_text="With no page, your ground truths with unsubmitted work. Its fish are not dealt.",
    )


class GalleryPageSerializer(serializers.Serializer):
    tiles = GalleryTileSerializer(many=True)
    stretches = GalleryStretchSerializer(many=True)
    taxa = GalleryTaxonSerializer(many=True)
    names_pending = serializers.BooleanField(help_text="Some tiles cannot have suggested names yet.")


class VerdictSerializer(serializers.Serializer):
    tile = whole_number_field()
    is_fish = serializers.BooleanField()
    taxon = whole_number_field(required=False, allow_null=True)
    keep = frame_ranges_field(
        required=False,
        max_length=LOOP_FRAMES,
        help_text="Only these parts: the first and last frame of each.",
    )
    joins = whole_number_field(required=False, help_text="The tile whose fish this one is part of.")


class GalleryAnswerSerializer(serializers.Serializer):
    verdicts = serializers.ListField(child=VerdictSerializer(), max_length=PAGE_TILES, required=False)
    searched = serializers.ListField(
        child=whole_number_field(),
        max_length=PAGE_STRETCHES,
        required=False,
        help_text="The stretches that you have looked through.",
    )
    incomplete = serializers.ListField(
        child=whole_number_field(),
        max_length=PAGE_STRETCHES,
        required=False,
        help_text="Those of them on which some fish still have no box. They cover no frames.",
    )
    skip_unlisted_taxa = serializers.BooleanField(
        default=False,
        help_text="Leave a tile unanswered if its species is not in the list, instead of refusing.",
    )


class GalleryResultSerializer(serializers.Serializer):
    left_alone = serializers.IntegerField(help_text="How many had changed elsewhere, and stay as they are.")


class MissedFishSerializer(serializers.Serializer):
    frame = whole_number_field()
    box = BoxField(help_text="x, y, w and h as shares of the picture.")

    def validate_box(self, box: list[float]) -> list[float]:
        x, y, w, h = box
        if min(x, y) < 0 or round(max(x + w, y + h), 3) > 1:
            raise serializers.ValidationError("The box must lie inside the picture.")
        return box


class SeenOnStretchSerializer(serializers.Serializer):
    stretch = serializers.IntegerField()
    boxes = _boxes_field()


class DrawnFishSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    seen = SeenOnStretchSerializer(many=True)


class LoopQuerySerializer(serializers.Serializer):
    width = serializers.IntegerField(min_value=1, max_value=WIDEST_CELL)
    height = serializers.IntegerField(min_value=1, max_value=WIDEST_CELL)
    cells = serializers.RegexField(
        r"^-?[0-9]{1,9}(,-?[0-9]{1,9})*$",
        max_length=11 * CELL_NUMBERS * LOOP_FRAMES,
        help_text=f"For each of up to {LOOP_FRAMES} frames, its number and the x, y, w and h of a window.",
    )

    def validate_cells(self, given: str) -> Any:
        numbers = list(map(int, given.split(",")))
        cells = [numbers[at : at + CELL_NUMBERS] for at in range(0, len(numbers), CELL_NUMBERS)]
        if len(numbers) % CELL_NUMBERS or len(cells) > LOOP_FRAMES:
            raise serializers.ValidationError(
                f"Give {CELL_NUMBERS} numbers each for up to {LOOP_FRAMES} frames."
            )
        for frame, _, _, w, h in cells:
            if not (0 <= frame < self.context["video"].frame_count and 0 < min(w, h) <= MAX_COORDINATE):
                raise serializers.ValidationError("Give frames of this video, and windows that have a size.")
        return cells
