"""What the assistance routes take and return, and their limits. Some fields need the video in the context."""

from contextlib import suppress
from typing import Any, cast

import numpy as np
from rest_framework import serializers

from annotator.core.geometry.boxes import bounding_box
from annotator.groundtruth.serializers import (
    CoordinatesField,
    KeyframeSerializer,
    frame_ranges_field,
    lineages_field,
    whole_number_field,
)
from annotator.jobs.api import JobSerializer

MAX_CLICKS = 32
MAX_SPAN = 3000  # frames in one propagation
MIN_BOX_SIDE = 2
METHODS = ["model", "classical"]
ENDINGS = ["reached", "lost", "error"]


class VideoFrameField(serializers.IntegerField):
    def to_internal_value(self, data: Any) -> int:
        frame, video = super().to_internal_value(data), self.context["video"]
        if not 0 <= frame < video.frame_count:
            raise serializers.ValidationError(f"The video has frames 0 to {video.frame_count - 1}.")
        return frame


def _frame_size(field: serializers.Field) -> tuple[int, int]:
    """Of the frame that was asked for. A bad frame has an error of its own, so any size will do then."""
    video = field.context["video"]
    if not video.frames_are_linked:
        with suppress(serializers.ValidationError):
            prompt = cast(serializers.Serializer, field.root)
            frame = prompt.fields["frame"].run_validation(prompt.initial_data.get("frame"))
            return video.pictures.values_list("width", "height").get(frame=frame)
    return video.width, video.height


class PromptClickField(CoordinatesField):
    def to_internal_value(self, data: Any) -> list[float]:
        click, (width, height) = super().to_internal_value(data), _frame_size(self)
        if len(click) != 2 or not (0 <= click[0] <= width and 0 <= click[1] <= height):
            raise serializers.ValidationError("A click is an x and a y inside the picture.")
        return click


class PromptBoxField(CoordinatesField):
    """A box, which may cross the edge of the picture as a fish does."""

    def to_internal_value(self, data: Any) -> list[float]:
        box = super().to_internal_value(data)
        if len(box) != 4:
            raise serializers.ValidationError("A box is x, y, w, h.")
        for start, length, side in zip(box[:2], box[2:], _frame_size(self), strict=True):
            if min(start + length, side) - max(start, 0) < MIN_BOX_SIDE:
                raise serializers.ValidationError(
                    f"A box needs at least {MIN_BOX_SIDE} by {MIN_BOX_SIDE} pixels inside the picture."
                )
            if length > 2 * side:
                raise serializers.ValidationError("A box may be up to twice the size of the picture.")
        return box


class PromptSerializer(serializers.Serializer):
    frame = VideoFrameField()
    include = serializers.ListField(
        child=PromptClickField(),
        max_length=MAX_CLICKS,
        required=False,
        help_text="[x, y] clicks on the fish.",
    )
    exclude = serializers.ListField(
        child=PromptClickField(),
        max_length=MAX_CLICKS,
        required=False,
        help_text="[x, y] clicks beside the fish.",
    )
    box = PromptBoxField(required=False, allow_null=True, help_text="x, y, w, h")

    def validate(self, prompt: dict[str, Any]) -> dict[str, Any]:
        if not prompt.get("include") and not prompt.get("box"):
            raise serializers.ValidationError("Give a click on the fish, or a box around it.")
        return prompt


class OutlineSerializer(serializers.Serializer):
    contour = CoordinatesField(allow_null=True, help_text="x1, y1, x2, y2, … Null if nothing was found.")
    box = CoordinatesField(allow_null=True)
    certainty = serializers.FloatField(allow_null=True)
    method = serializers.ChoiceField(METHODS)
    notice = serializers.CharField(help_text="Why the model was not used. Empty if it was.")


class SightingSerializer(serializers.Serializer):
    frame = VideoFrameField()
    box = PromptBoxField(help_text="x, y, w, h")
    contour = CoordinatesField(required=False, allow_null=True, help_text="x1, y1, x2, y2, …")

    def validate_contour(self, contour: list[float] | None) -> list[float] | None:
        if contour := KeyframeSerializer().validate_contour(contour):
            self.fields["box"].to_internal_value(bounding_box(np.reshape(contour, (-1, 2))).tolist())
        return contour


class PropagationSerializer(serializers.Serializer):
    start = SightingSerializer()
    until = VideoFrameField(
        help_text=f"The last frame to do; before `start` to go backward. It stops after {MAX_SPAN:,} frames."
    )


class RefitSerializer(serializers.Serializer):
    a = SightingSerializer()
    b = SightingSerializer()

    def validate(self, ends: dict[str, Any]) -> dict[str, Any]:
        if not 0 < ends["b"]["frame"] - ends["a"]["frame"] <= MAX_SPAN:
            raise serializers.ValidationError(f"b must come 1 to {MAX_SPAN:,} frames after a.")
        return ends


class StepSerializer(serializers.Serializer):
    frame = serializers.IntegerField()
    box = CoordinatesField()
    contour = CoordinatesField()
    certainty = serializers.FloatField()
    doubtful = serializers.BooleanField()


class EndingSerializer(serializers.Serializer):
    end = serializers.ChoiceField(ENDINGS)
    detail = serializers.CharField(help_text="A sentence to show. It may be empty.")


class StretchSerializer(serializers.Serializer):
    start = whole_number_field(required=False, help_text="The first frame; 0 by default.")
    stop = whole_number_field(required=False, help_text="The frame after the last; the end by default.")


class AllVideosSerializer(serializers.Serializer):
    again = serializers.BooleanField(required=False, help_text="Also the videos that are already analysed.")


class QueuedSerializer(serializers.Serializer):
    queued = serializers.IntegerField(help_text="How many videos. Each has a job of its own.")


class ProposalsSerializer(serializers.Serializer):
    allowed = serializers.BooleanField(help_text="If false, offer no proposals. The rest is then empty.")
    ground_truth = serializers.IntegerField(
        allow_null=True, help_text="The detector's. Each of its tracks is a proposal, named by its `lineage`."
    )
    default_certainty = serializers.FloatField(help_text="A track's is the mean over its keyframes.")
    made_by = serializers.CharField(help_text="The model or models that made them, in words.")
    names_species = serializers.BooleanField(
        help_text="If true, a track with no taxon is an unknown species."
    )
    warnings = serializers.ListField(child=serializers.CharField())
    coverage = frame_ranges_field(help_text="The frames analysed, as [start, stop) pairs.")
    job = JobSerializer(allow_null=True, help_text="The video's unfinished run, if there is one.")
    rejected = serializers.ListField(child=serializers.CharField(), help_text="Lineages.")


class RejectionsSerializer(serializers.Serializer):
    reject = lineages_field()
    restore = lineages_field()


class RejectedSerializer(serializers.Serializer):
    rejected = serializers.ListField(child=serializers.CharField(), help_text="Lineages.")
