from dataclasses import replace
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.assist.provenance import join_names, run_makers
from annotator.assist.services import job_to_show
from annotator.common.api import validate_request
from annotator.core.annotation import MAX_COUNT
from annotator.core.survey.guided import ChosenBy, is_random_frame_due
from annotator.core.survey.timeline import format_clock
from annotator.groundtruth.rows import Json
from annotator.groundtruth.serializers import (
    MAX_ATTRIBUTE_CHARACTERS,
    BoxField,
    key_field,
    whole_number_field,
)
from annotator.jobs.models import UNFINISHED
from annotator.projects.access import signed_in_user
from annotator.surveys.checking.api import SampleQuerySerializer
from annotator.surveys.guided import services
from annotator.surveys.guided.selectors import (
    Fish,
    GuidedCount,
    MachineHelp,
    OfferedFish,
    dot_key,
    get_guided_count,
)
from annotator.videos.selectors import video_player_props

MAX_MARKS = 2000  # on one frame
CHOOSERS = [each.value for each in ChosenBy]
COUNT_STEPS = ["look", "screen", "finish"]


class GuidedFishSerializer(serializers.Serializer):
    key = key_field(allow_blank=True, help_text="As it was given. Empty if the fish is added.")
    lineage = serializers.CharField(allow_blank=True, max_length=100, help_text="As it was given.")
    box = BoxField()
    taxon = whole_number_field(allow_null=True)
    stage = serializers.CharField(
        allow_blank=True, max_length=MAX_ATTRIBUTE_CHARACTERS, trim_whitespace=False
    )
    count = whole_number_field(max_value=MAX_COUNT, help_text="0 says that it is not a fish.")
    guesses = serializers.ListField(child=serializers.IntegerField(), read_only=True)


class GuidedFrameSerializer(serializers.Serializer):
    video = serializers.IntegerField()
    frame = serializers.IntegerField()
    time = serializers.CharField(help_text="From the start of the sample.")
    chosen_by = serializers.ChoiceField(CHOOSERS)
    skipped = serializers.BooleanField()
    fish = GuidedFishSerializer(many=True)


class UnscreenedVideoSerializer(serializers.Serializer):
    name = serializers.CharField()
    progress = serializers.FloatField(allow_null=True, help_text="Null unless the detector is on its way.")
    error = serializers.CharField(help_text="Why it failed, if it did.")


class GuidedCountSerializer(serializers.Serializer):
    answered = GuidedFrameSerializer(many=True, help_text="In the order in which they were answered.")
    chosen = GuidedFrameSerializer(
        allow_null=True, help_text="The machine's next frame, if it sees more fish."
    )
    random = GuidedFrameSerializer(allow_null=True, help_text="The next random frame.")
    random_due = serializers.BooleanField(help_text="It comes before the machine's next frame.")
    random_owed = serializers.IntegerField(
        help_text="Random frames to count before the count can be finished."
    )
    finished = serializers.BooleanField()
    detectors = serializers.CharField(help_text="The names of those that searched the sample.")
    unscreened = UnscreenedVideoSerializer(many=True)
    without_footage = serializers.IntegerField(help_text="The sample's files that cannot be shown.")
    videos = serializers.ListField(child=serializers.JSONField(), help_text="As the player takes them.")


class CountStepSerializer(serializers.Serializer):
    step = serializers.ChoiceField(
        COUNT_STEPS, help_text="Only look, first have the detector search the sample, or finish."
    )


class FramePlaceSerializer(SampleQuerySerializer):
    in_video = whole_number_field(help_text="The id of the frame's video.")
    frame = whole_number_field()


class FrameAnswerSerializer(serializers.Serializer):
    video = whole_number_field()
    frame = whole_number_field()
    chosen_by = serializers.ChoiceField(CHOOSERS)
    fish = serializers.ListField(
        child=GuidedFishSerializer(),
        max_length=MAX_MARKS,
        allow_null=True,
        help_text="Every fish that was given, and any that are added. Null skips the frame.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        def as_fish(key: str, box: list[float], count: int, **rest: Any) -> Fish:
            return Fish(key or dot_key(attrs["frame"], box), box, number=count, **rest)

        fish = attrs["fish"] and [as_fish(**each) for each in attrs["fish"]]
        return attrs | {"chosen_by": ChosenBy(attrs["chosen_by"]), "fish": fish}


def _frame_json(
    count: GuidedCount, place: int, chosen_by: str, offered: list[OfferedFish], skipped: bool = False
) -> Json:
    file, frame = count.locate(place)
    fish = [
        {"key": key, "box": box, "taxon": taxon, "stage": stage, "count": number}
        | {"lineage": lineage, "guesses": guesses}
        for (key, box, taxon, stage, number, lineage), guesses in offered
    ]
    time = format_clock(max(0, file.placed.clock(frame) - count.sample.origin))
    where = {"video": file.video.pk, "frame": frame, "time": time}
    return where | {"chosen_by": chosen_by, "skipped": skipped, "fish": fish}


def _unscreened_json(count: GuidedCount) -> list[Json]:
    jobs = ((file.video.name, job_to_show(file.video)) for file in count.unscreened)
    return [
        {
            "name": name,
            "progress": job.progress if job and job.state in UNFINISHED else None,
            "error": job.error if job else "",
        }
        for name, job in jobs
    ]


def _count_json(count: GuidedCount) -> Json:
    machine = MachineHelp(count)

    def offer(place: int | None, chosen_by: ChosenBy) -> Json | None:
        return None if place is None else _frame_json(count, place, chosen_by, machine.fish_at(place))

    return {
        "answered": [
            _frame_json(count, place, row.chosen_by, list(map(OfferedFish, fish)), row.skipped)
            for row, place, fish in count.answers
        ],
        "chosen": offer(machine.next_place(), ChosenBy.MACHINE),
        "random": offer(count.random_place, ChosenBy.CHANCE),
        "random_due": is_random_frame_due(*(len(count.counted(at_random=each)) for each in (False, True))),
        "random_owed": count.random_frames_owed,
        "finished": count.is_finished,
        "detectors": join_names(run_makers(file.run) for file in count.files if file.run),
        "unscreened": _unscreened_json(count),
        "without_footage": len(count.sample.parts) - len(count.files),
        "videos": [video_player_props(video) for video in count.videos],
    }


def _get_count(request: Request, deployment_id: int) -> GuidedCount:
    return get_guided_count(signed_in_user(request), deployment_id, request.query_params)


class GuidedCountView(APIView):
    @extend_schema(
        parameters=[SampleQuerySerializer], request=CountStepSerializer, responses=GuidedCountSerializer
    )
    def post(self, request: Request, deployment_id: int) -> Response:
        """Your guided count of a sample, with the frames to count next. It may start a job for names."""
        count = _get_count(request, deployment_id)
        match validate_request(CountStepSerializer, request.data)["step"]:
            case "screen":
                services.screen_sample(count)
            case "finish":
                services.finish_count(count)
        return Response(_count_json(replace(count)))


class GuidedFrameView(APIView):
    @extend_schema(parameters=[FramePlaceSerializer], request=None, responses=GuidedFrameSerializer)
    def post(self, request: Request, deployment_id: int) -> Response:
        """Any frame of the sample, with its dots."""
        count, asked = (
            _get_count(request, deployment_id),
            validate_request(FramePlaceSerializer, request.query_params),
        )
        place = count.open_file_with(asked["in_video"], asked["frame"]).start + asked["frame"]
        return Response(
            _frame_json(count, place, ChosenBy.PERSON, MachineHelp(count, [place]).fish_at(place))
        )

    @extend_schema(
        parameters=[SampleQuerySerializer], request=FrameAnswerSerializer, responses=GuidedCountSerializer
    )
    def put(self, request: Request, deployment_id: int) -> Response:
        """Count a frame, or count it again. The fish go into your ground truth, and count at once."""
        count = _get_count(request, deployment_id)
        services.count_frame(count, **validate_request(FrameAnswerSerializer, request.data))
        return Response(_count_json(replace(count)))

    @extend_schema(parameters=[FramePlaceSerializer], responses={200: GuidedCountSerializer})
    def delete(self, request: Request, deployment_id: int) -> Response:
        """Take the count of a frame back."""
        count, asked = (
            _get_count(request, deployment_id),
            validate_request(FramePlaceSerializer, request.query_params),
        )
        services.take_back_frame(count, video=asked["in_video"], frame=asked["frame"])
        return Response(_count_json(replace(count)))
