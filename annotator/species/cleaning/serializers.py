from typing import Any

from rest_framework import serializers

from annotator.core.cleaning import GRID
from annotator.species.cleaning.models import CleaningMode

MAX_HELD = 200
MAX_CLICKS = 100_000
DAY = 86_400


def _id(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=2**31 - 1, **options)


class CleaningWishSerializer(serializers.Serializer):
    mode = serializers.ChoiceField(CleaningMode.choices, default=CleaningMode.GROUPS)
    crop = _id(required=False, help_text="For `neighbours`: the representative.")
    cluster = _id(required=False, help_text="For `cluster`: which one.")
    holding = serializers.ListField(
        child=_id(),
        max_length=MAX_HELD,
        default=list,
        help_text="Screens that you have open or have skipped. The new one shares no crop with them.",
    )


class CleaningCropSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    url = serializers.CharField(help_text="Its picture.")
    moment = serializers.CharField(allow_null=True, help_text="The page that shows it in its video.")


class CleaningLabelSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    pictures = serializers.ListField(child=serializers.CharField(), help_text="Addresses of a few pictures.")


class CleaningScreenSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    mode = serializers.ChoiceField(CleaningMode.choices)
    representative = CleaningCropSerializer()
    crops = CleaningCropSerializer(many=True, help_text="The grid, likest first, without the representative.")
    labels = CleaningLabelSerializer(many=True, help_text="Every label, likeliest first.")
    proposed = serializers.IntegerField(allow_null=True, help_text="The first label, if some crop bears it.")
    second_opinion = serializers.BooleanField(help_text="Someone else has already answered for these crops.")


class CleaningProgressSerializer(serializers.Serializer):
    total = serializers.IntegerField(help_text="Crops that are ready to clean.")
    covered = serializers.IntegerField(help_text="Of those, how many anyone has labelled or called bad.")
    mine = serializers.IntegerField(help_text="How many you have.")


class CleaningOfferSerializer(serializers.Serializer):
    screen = CleaningScreenSerializer(allow_null=True, help_text="Null: nothing is left but what you hold.")
    progress = CleaningProgressSerializer()


class CleaningAnswerSerializer(serializers.Serializer):
    different = serializers.ListField(
        child=_id(), max_length=GRID, default=list, help_text="Red: crops of another species. They come back."
    )
    bad = serializers.ListField(
        child=_id(),
        max_length=GRID,
        default=list,
        help_text="Black: bad images. May hold the representative.",
    )
    ignore_from = _id(
        allow_null=True,
        default=None,
        help_text="Yellow: this crop and all after it are not saved, whatever their marks. They come back.",
    )
    unloaded = serializers.ListField(
        child=_id(),
        max_length=GRID,
        default=list,
        help_text="Crops whose pictures had not arrived. They get no label, and come back.",
    )
    label = _id(  # type: ignore[assignment]
        allow_null=True, default=None, help_text="The label of every crop without a mark."
    )
    new_label = serializers.CharField(
        allow_null=True,
        allow_blank=True,
        default=None,
        max_length=100,
        help_text="In place of `label`: make one. An empty name gets a number. "
        "Neither is needed if no crop is left without a mark.",
    )
    clicks = serializers.IntegerField(
        min_value=0, max_value=MAX_CLICKS, help_text="Clicks, drags and keys, with the label and the submit."
    )
    seconds = serializers.FloatField(min_value=0, max_value=DAY, help_text="Time spent on the screen.")


class CleaningSavedSerializer(serializers.Serializer):
    label = CleaningLabelSerializer(  # type: ignore[assignment]
        allow_null=True, help_text="The label given, which may be new."
    )
    progress = CleaningProgressSerializer()
