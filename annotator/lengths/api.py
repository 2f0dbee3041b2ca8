from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.best.access import get_video_to_judge
from annotator.common.api import validate_request
from annotator.core.annotation import MAX_COUNT, MAX_VERTICES
from annotator.core.errors import InputError
from annotator.core.lengths import MAX_LENGTH_MM, LengthFigures, LengthMethod, measure_by_scale
from annotator.core.stereo.matching import fish_ends, propose_points
from annotator.core.stereo.measuring import epipolar_curve, measure_length
from annotator.groundtruth.rows import Json
from annotator.groundtruth.serializers import BoxField, CoordinatesField, whole_number_field
from annotator.lengths.measuring import (
    Bench,
    ShownMeasurement,
    check_points,
    inside_picture,
    save_measurement,
    set_rejected,
)
from annotator.lengths.models import Measurement
from annotator.lengths.selectors import length_rules
from annotator.projects.access import signed_in_user
from annotator.projects.taxa import taxon_ids
from annotator.videos.access import get_video
from annotator.videos.files import read_frame

MIN_SCALE_MM = 0.1


class PointField(CoordinatesField):
    def to_internal_value(self, data: Any) -> list[float]:
        if len(point := super().to_internal_value(data)) != 2:
            raise serializers.ValidationError("A point is x, y.")
        return point


def points_field(least: int = 0, most: int = 2, **options: Any) -> serializers.ListField:
    return serializers.ListField(child=PointField(), min_length=least, max_length=most, **options)


def scale_field() -> serializers.FloatField:
    return serializers.FloatField(
        min_value=MIN_SCALE_MM,
        max_value=MAX_LENGTH_MM,
        allow_null=True,
        help_text="With one camera, the distance between `second_points`. Null with two.",
    )


class ClicksSerializer(serializers.Serializer):
    frame = whole_number_field()
    points = points_field(2, help_text="The snout and the tail.")
    second_points = points_field(2, help_text="The same in the other view, or the ends of a known distance.")
    other_video = whole_number_field(allow_null=True)
    other_frame = whole_number_field(allow_null=True)
    scale_mm = scale_field()
    taxon = whole_number_field(allow_null=True)
    named = serializers.BooleanField(help_text="Otherwise it takes the species of the marked fish under it.")
    number = whole_number_field(min_value=1, max_value=MAX_COUNT, help_text="Of fish of this size.")
    mark = BoxField(allow_null=True, help_text="The box or dot of the fish that is meant.")
    mark_frame = whole_number_field(allow_null=True)


class MeasurementEditSerializer(serializers.Serializer):
    revision = whole_number_field(max_value=10**9, help_text="The one that was edited, or 0 for a new one.")
    clicks = ClicksSerializer(allow_null=True, help_text="Null removes it.")


class LengthFiguresSerializer(serializers.Serializer):
    length_mm = serializers.FloatField(allow_null=True)
    range_mm = serializers.FloatField(allow_null=True)
    rms_mm = serializers.FloatField(allow_null=True)
    precision_mm = serializers.FloatField(allow_null=True)
    fault = serializers.CharField(help_text="Why it is rejected, if it is.")


class MeasurementSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    key = serializers.CharField(help_text="Empty unless you can change it.")
    revision = serializers.IntegerField()
    author = serializers.CharField()
    method = serializers.ChoiceField([each.value for each in LengthMethod])
    is_rejected = serializers.BooleanField(help_text="By an expert.")
    clicks = ClicksSerializer()
    figures = LengthFiguresSerializer()
    merged = LengthFiguresSerializer(help_text="Of its fish, from all the measurements that you may see.")
    merged_from = serializers.IntegerField(help_text="How many measurements its fish has.")


class FishToMeasureSerializer(serializers.Serializer):
    box = BoxField()
    contour = points_field(allow_null=True, most=MAX_VERTICES)
    taxon = serializers.IntegerField(allow_null=True)
    count = serializers.IntegerField()


class MeasuringFrameSerializer(serializers.Serializer):
    other_video = serializers.IntegerField(allow_null=True, help_text="Null if no frame was filmed with it.")
    other_frame = serializers.IntegerField(allow_null=True)
    fish = FishToMeasureSerializer(many=True)


class TrialSerializer(serializers.Serializer):
    points = points_field()
    second_points = points_field()
    scale_mm = scale_field()
    contour = points_field(3, MAX_VERTICES, allow_null=True, help_text="Proposes `points`.")
    propose = serializers.BooleanField(help_text="Whether to propose the other view's points.")


class TrialResultSerializer(serializers.Serializer):
    points = points_field()
    second_points = points_field()
    curves = serializers.ListField(
        child=points_field(most=MAX_VERTICES), help_text="Each point's epipolar line."
    )
    figures = LengthFiguresSerializer(allow_null=True)


def _figures_json(figures: LengthFigures, fault: str) -> Json:
    return figures._asdict() | {"fault": fault}


def _measurement_json(bench: Bench, shown: ShownMeasurement, taxa: dict[str, int]) -> Json:
    row, measured, length = shown
    is_here = row.video_id == bench.video.pk
    mark_frame, mark = length.mark or (None, None)
    clicks = {
        **{"frame": measured.frame, "points": measured.points, "number": row.number, "named": True},
        "second_points": (row.scale_points or row.other_points) if is_here else row.points,
        "other_video": row.other_video_id if is_here else row.video_id,
        "other_frame": row.other_frame if is_here else row.frame,
        "scale_mm": row.scale_mm,
        **{"taxon": taxa.get(length.taxon or ""), "mark": mark, "mark_frame": mark_frame},
    }
    merged = LengthFigures(length.length_mm, length.range_mm, length.rms_mm, length.precision_mm)
    return {
        **{"id": row.pk, "revision": row.revision, "author": row.author.label, "method": row.method},
        "key": row.key if is_here and row.author_id == bench.user.pk else "",
        "is_rejected": row.rejected_by_id is not None,
        "clicks": clicks,
        "figures": _figures_json(measured.figures, measured.fault),
        "merged": _figures_json(merged, length.fault),
        "merged_from": len(length.measurements),
    }


def _list_response(bench: Bench) -> Response:
    taxa = taxon_ids(bench.video.project_id)
    return Response([_measurement_json(bench, each, taxa) for each in bench.measurements()])


def _get_bench(request: Request, video_id: int) -> Bench:
    return Bench(signed_in_user(request), get_video(request.user, video_id))


class MeasurementsView(APIView):
    @extend_schema(responses=MeasurementSerializer(many=True))
    def get(self, request: Request, video_id: int) -> Response:
        """Your measurements of a video, or for an expert everybody's."""
        return _list_response(_get_bench(request, video_id))


class MeasurementView(APIView):
    @extend_schema(request=MeasurementEditSerializer, responses=MeasurementSerializer(many=True))
    def put(self, request: Request, video_id: int, measurement_key: str) -> Response:
        """Add, change or remove a measurement of your own, under a key that you choose."""
        bench = _get_bench(request, video_id)
        given = validate_request(MeasurementEditSerializer, request.data)
        save_measurement(bench, measurement_key, given["revision"], given["clicks"])
        return _list_response(bench)


class RejectionView(APIView):
    @extend_schema(request=None, responses=MeasurementSerializer(many=True))
    def put(self, request: Request, measurement_id: int) -> Response:
        """Reject anybody's measurement. It is kept, and left out of results."""
        return self._set(request, measurement_id, rejected=True)

    @extend_schema(responses={200: MeasurementSerializer(many=True)})
    def delete(self, request: Request, measurement_id: int) -> Response:
        """Take a rejection back."""
        return self._set(request, measurement_id, rejected=False)

    def _set(self, request: Request, measurement_id: int, *, rejected: bool) -> Response:
        row, user = get_object_or_404(Measurement.objects, pk=measurement_id), signed_in_user(request)
        bench = Bench(user, get_video_to_judge(user, row.video_id))
        set_rejected(row, user if rejected else None)
        return _list_response(bench)


def _try_stereo(bench: Bench, frame: int, given: Json) -> Json:
    if (other := bench.other_view(frame)) is None:
        raise InputError("The other camera has no frame that was filmed with this one.")
    rig, points, second = bench.rig(frame, other), given["points"], given["second_points"]
    if given["propose"] and len(points) == 2:
        found = propose_points(rig, read_frame(bench.video, frame), read_frame(*other), points)
        second = [] if found is None else inside_picture(*other, found)
    result = {"second_points": second, "curves": [epipolar_curve(rig, each) for each in points]}
    if len(points) == len(second) == 2:
        try:
            result["figures"] = LengthFigures(*measure_length(rig, points, second))
        except InputError as error:
            result["fault"] = str(error)
    return result


class MeasuringFrameView(APIView):
    @extend_schema(responses=MeasuringFrameSerializer)
    def get(self, request: Request, video_id: int, frame: int) -> Response:
        """A frame's marked fish, and the other camera's frame of the same moment."""
        bench = _get_bench(request, video_id)
        check_points(bench.video, frame, [])
        other, taxa = bench.other_view(frame), taxon_ids(bench.video.project_id)
        fish = [
            {"box": each.boxes[0], "contour": each.contours[0], "count": int(each.counts[0])}
            | {"taxon": taxa.get(each.taxon or "")}
            for each in sorted(bench.fish_on(frame), key=lambda each: each.boxes[0].tolist())
        ]
        return Response(
            {"other_video": other and other.video.pk, "other_frame": other and other.frame, "fish": fish}
        )

    @extend_schema(request=TrialSerializer, responses=TrialResultSerializer)
    def post(self, request: Request, video_id: int, frame: int) -> Response:
        """The epipolar lines, proposed points and figures for the clicks so far. Nothing is stored."""
        bench, given = _get_bench(request, video_id), validate_request(TrialSerializer, request.data)
        check_points(bench.video, frame, given["points"])
        if given["contour"]:
            given["points"] = inside_picture(bench.video, frame, fish_ends(given["contour"]))
        points, second = given["points"], given["second_points"]
        result = {"points": points, "second_points": second, "curves": []}
        if given["scale_mm"] is None:
            result |= _try_stereo(bench, frame, given)
        elif len(points) == len(second) == 2:
            result["figures"] = measure_by_scale(points, second, given["scale_mm"], bench.video.pixel_aspect)
        figures, fault = result.pop("figures", LengthFigures()), result.pop("fault", "")
        fault = fault or length_rules(bench.video.project_id).fault(figures)
        return Response(
            result | {"figures": _figures_json(figures, fault) if fault or any(figures) else None}
        )
