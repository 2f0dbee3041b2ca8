from typing import Any

from rest_framework import serializers

from annotator.behaviours.events.models import Event, EventState
from annotator.groundtruth.edit_serializers import AnchorSerializer, MarkedEventSerializer
from annotator.videos.selectors import player_props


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
        return player_props(event.video)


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
