"""What the rule screen, the review of events and the editor send and receive."""

from typing import Any

from rest_framework import serializers

from annotator.behaviours.models import Event, EventState, TrackSource
from annotator.behaviours.presets import MAX_PRESETS
from annotator.core.behaviour.rules import MatchOrder, MatchSampling, Rule, RuleKind
from annotator.groundtruth.serializers import AnchorSerializer, MarkedEventSerializer
from annotator.videos.selectors import video_player_props

MAX_SAMPLES = 500  # asked for at once
MAX_DATASET_SAMPLES = 5000
MAX_FRAMES = 10_000_000


def _species_field(help_text: str) -> serializers.CharField:
    return serializers.CharField(max_length=200, allow_null=True, default=None, help_text=help_text)


class BehaviourRuleSerializer(serializers.Serializer):
    kind = serializers.ChoiceField([kind.value for kind in RuleKind])
    species = _species_field("Null is any fish.")
    other_species = _species_field("For two species together. Null is any other fish.")
    at_least = serializers.IntegerField(
        min_value=2, max_value=10_000, default=Rule.at_least, help_text="For a group."
    )
    min_certainty = serializers.FloatField(min_value=0, max_value=1, default=Rule.min_certainty)
    max_certainty = serializers.FloatField(min_value=0, max_value=1, default=Rule.max_certainty)
    min_frames = serializers.IntegerField(min_value=1, max_value=MAX_FRAMES, default=Rule.min_frames)
    timespan = serializers.IntegerField(min_value=1, max_value=MAX_FRAMES, default=Rule.timespan)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        Rule(**attrs)
        return attrs


class BehaviourSamplingSerializer(serializers.Serializer):
    number = serializers.IntegerField(min_value=1, max_value=MAX_SAMPLES, default=MatchSampling.number)
    order = serializers.ChoiceField([order.value for order in MatchOrder], default=MatchSampling.order.value)
    seed = serializers.IntegerField(min_value=0, max_value=2**53, default=MatchSampling.seed)
    since = serializers.DateField(allow_null=True, default=None)
    until = serializers.DateField(allow_null=True, default=None, help_text="That day is included.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        MatchSampling(**attrs)
        return attrs


class BehaviourQuerySerializer(serializers.Serializer):
    rule = BehaviourRuleSerializer()
    source = serializers.ChoiceField(TrackSource.choices, default=TrackSource.BEST.value)  # type: ignore[assignment]
    sampling = BehaviourSamplingSerializer(default=dict)


class BehaviourCountSerializer(serializers.Serializer):
    count = serializers.IntegerField(help_text="Excerpts that match in the period.")
    videos = serializers.IntegerField(help_text="Videos with a match.")
    searched = serializers.IntegerField(help_text="Videos in the period that have tracks from this source.")
    undated = serializers.IntegerField(help_text="Videos that the period leaves out for having no date.")


class TrajectorySerializer(serializers.Serializer):
    key = serializers.CharField()
    taxon = serializers.CharField(allow_null=True)
    frames = serializers.ListField(child=serializers.IntegerField())
    boxes = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()), help_text="x, y, w, h on each frame."
    )


class BehaviourExcerptSerializer(serializers.Serializer):
    video = serializers.DictField(help_text="As the player takes it.")
    playable = serializers.BooleanField(help_text="False while the video has no footage.")
    start = serializers.IntegerField()
    stop = serializers.IntegerField(help_text="One past the last frame.")
    tracks = TrajectorySerializer(many=True)


class BehaviourMatchesSerializer(BehaviourCountSerializer):
    samples = BehaviourExcerptSerializer(many=True)


class BehaviourVerdictSerializer(serializers.Serializer):
    video = serializers.IntegerField(min_value=1, max_value=2**31 - 1)
    start = serializers.IntegerField(min_value=0)
    stop = serializers.IntegerField(min_value=1)
    accepted = serializers.BooleanField()


class BehaviourDraftSerializer(BehaviourQuerySerializer):
    label = serializers.CharField(max_length=100)  # type: ignore[assignment]
    samples = serializers.ListField(
        child=BehaviourVerdictSerializer(),
        min_length=1,
        max_length=MAX_DATASET_SAMPLES,
        help_text="All of them, discarded ones too. Each is a match of the rule, or already in the dataset.",
    )
    updated_at = serializers.DateTimeField(
        required=False, help_text="As it was read. If it has been saved since, this save is refused."
    )


class BehaviourSampleSerializer(BehaviourVerdictSerializer):
    id = serializers.IntegerField()
    taxa = serializers.ListField(child=serializers.CharField(allow_null=True), help_text="Each track's.")


class BehaviourExcerptQuerySerializer(serializers.Serializer):
    sample = serializers.IntegerField(
        min_value=1, max_value=2**63 - 1, required=False, help_text="Only the sample with this id."
    )


class BehaviourSavedSerializer(BehaviourQuerySerializer):
    id = serializers.IntegerField()
    url = serializers.CharField(source="get_absolute_url", help_text="Its page.")
    updated_at = serializers.DateTimeField()
    label = serializers.CharField()  # type: ignore[assignment]


class BehaviourDatasetSerializer(BehaviourSavedSerializer):
    samples = BehaviourSampleSerializer(many=True)


class RulePresetSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    rule = BehaviourRuleSerializer()


class BehaviourMeaningSerializer(serializers.Serializer):
    species = serializers.CharField(max_length=200)
    solitary = serializers.CharField(max_length=100, allow_blank=True)
    pairing = serializers.CharField(max_length=100, allow_blank=True)


class BehaviourPresetsSerializer(serializers.Serializer):
    rules = serializers.ListField(child=RulePresetSerializer(), max_length=MAX_PRESETS)
    meanings = serializers.ListField(child=BehaviourMeaningSerializer(), max_length=MAX_PRESETS)


class DetectedEventSerializer(serializers.ModelSerializer):
    video = serializers.SerializerMethodField(help_text="The video as the player takes it.")
    fish = AnchorSerializer(many=True, read_only=True)
    judge = serializers.CharField(source="author.label", read_only=True, allow_null=True)

    class Meta:
        model = Event
        fields = read_only_fields = [
            "id",
            "video",
            "start",
            "stop",
            "label",
            "state",
            "score",
            "judge",
            "fish",
        ]

    def get_video(self, event: Event) -> dict[str, Any]:
        return video_player_props(event.video)


class EventQuerySerializer(serializers.Serializer):
    state = serializers.ChoiceField(EventState.choices, required=False)
    label = serializers.CharField(required=False, allow_blank=True)  # type: ignore[assignment]


class EventVerdictSerializer(serializers.Serializer):
    state = serializers.ChoiceField(EventState.choices)


class EventTallySerializer(serializers.Serializer):
    label = serializers.CharField()  # type: ignore[assignment]
    proposed = serializers.IntegerField()
    confirmed = serializers.IntegerField()
    dismissed = serializers.IntegerField()


class EditorEventsSerializer(serializers.Serializer):
    marked = MarkedEventSerializer(many=True)
    confirmed = MarkedEventSerializer(many=True, help_text="Confirmed detections, for experts.")
    labels = serializers.ListField(child=serializers.CharField(), help_text="Labels to suggest.")
