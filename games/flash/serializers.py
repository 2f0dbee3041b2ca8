import math
from typing import Any

from rest_framework import serializers

from games.flash.models import OUTCOMES, AttemptState
from games.flash.rules.levels import LEVEL_COUNT

MAX_BATCH = 30


class PictureShareField(serializers.FloatField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=1, **options)

    def to_internal_value(self, data: Any) -> float:
        if math.isnan(value := super().to_internal_value(data)):  # NaN passes every range check
            self.fail("invalid")
        return value


class FlashSegmentSerializer(serializers.Serializer):
    first = serializers.IntegerField(help_text="The level's index of its first picture.")
    url = serializers.CharField(help_text="Its pictures: JPEGs end to end.")
    sizes = serializers.ListField(child=serializers.IntegerField(), help_text="Bytes of each JPEG.")
    width = serializers.IntegerField()
    height = serializers.IntegerField()
    generated = serializers.BooleanField(help_text="Generated footage, which the screen must call that.")


class FlashPhotoSerializer(serializers.Serializer):
    number = serializers.IntegerField()
    index = serializers.IntegerField()
    x = serializers.FloatField()
    y = serializers.FloatField()
    outcome = serializers.ChoiceField(
        OUTCOMES, help_text="Only a hit earns points. A miss earns a bonus if other players confirm a fish."
    )
    points = serializers.IntegerField(help_text="0 to 100.")


class FlashAttemptSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    level = serializers.IntegerField()
    rate = serializers.IntegerField(help_text="Pictures a second.")
    frame_count = serializers.IntegerField()
    target = serializers.IntegerField(help_text="The score that opens the next level.")
    score = serializers.IntegerField()
    state = serializers.ChoiceField(AttemptState.choices)
    shown = serializers.IntegerField(help_text="Pictures shown so far: play starts or resumes at this index.")
    passed = serializers.BooleanField()


class FlashPaceSerializer(serializers.Serializer):
    click_gap = serializers.FloatField(
        help_text="Seconds to leave between requests of clicks. It is 0 unless a crowd is playing."
    )


class FlashStartedSerializer(FlashAttemptSerializer, FlashPaceSerializer):
    pass


class FlashDealSerializer(FlashAttemptSerializer):
    segments = FlashSegmentSerializer(many=True)
    photos = FlashPhotoSerializer(many=True, help_text="Clicks made so far. Number new ones after these.")


class FlashLevelSerializer(serializers.Serializer):
    number = serializers.IntegerField()
    rate = serializers.IntegerField()
    seconds = serializers.FloatField()
    open = serializers.BooleanField()
    passed = serializers.BooleanField()
    best = serializers.IntegerField(help_text="Only a level's best try counts toward the session's score.")


class FlashQualitySerializer(serializers.Serializer):
    value = serializers.FloatField(allow_null=True, help_text="0 to 1.")
    words = serializers.CharField()


class FlashStateSerializer(serializers.Serializer):
    score = serializers.IntegerField(help_text="The session's. A try's points join it when the try ends.")
    level = serializers.IntegerField(help_text="The highest that is open.")
    completed = serializers.BooleanField(help_text="Whether the last level is passed.")
    levels = FlashLevelSerializer(many=True)
    attempt = FlashAttemptSerializer(allow_null=True, help_text="The try under way, if there is one.")
    quality = FlashQualitySerializer()


class FlashChoiceSerializer(serializers.Serializer):
    level = serializers.IntegerField(min_value=1, max_value=LEVEL_COUNT)


class FlashProgressSerializer(serializers.Serializer):
    shown = serializers.IntegerField(
        min_value=0, default=0, help_text="Pictures shown so far: the index on screen, plus one."
    )


class FlashClickSerializer(serializers.Serializer):
    number = serializers.IntegerField(min_value=0, max_value=10**6, help_text="Unique within the try.")
    index = serializers.IntegerField(min_value=0, help_text="Of the picture on screen, within the level.")
    x = PictureShareField(help_text="As a share of the picture's width.")
    y = PictureShareField(help_text="As a share of the picture's height.")


class FlashClicksSerializer(serializers.Serializer):
    clicks = serializers.ListField(child=FlashClickSerializer(), min_length=1, max_length=MAX_BATCH)


class FlashScoredSerializer(FlashPaceSerializer):
    photos = FlashPhotoSerializer(many=True)
    score = serializers.IntegerField(help_text="Of this try.")


class FlashSummarySerializer(serializers.Serializer):
    attempt = FlashAttemptSerializer()
    photos = serializers.IntegerField()
    hits = serializers.IntegerField()
    unconfirmed = serializers.IntegerField(help_text="Misses, which other players may yet confirm.")
    best_photo = serializers.IntegerField(help_text="Its points.")
    game = FlashStateSerializer()


class FlashNewsSerializer(serializers.Serializer):
    photos = serializers.IntegerField(help_text="Of fish that we had missed and others have now confirmed.")
    points = serializers.IntegerField(help_text="Already added to the sessions in which they were taken.")
