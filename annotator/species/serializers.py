"""What the cleaning screen, the naming screen and crop uploads send and receive."""

from typing import Any

from django.urls import reverse
from rest_framework import serializers

from annotator.core.crops.grids import GRID_SIZE
from annotator.species.crops import uploads
from annotator.species.models import SHEET_SIZE, Batch, CleaningMode, Pile

MAX_HELD = 200
MAX_CLICKS = 100_000
SECONDS_PER_DAY = 86_400


def _id_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=2**31 - 1, **options)


class CleaningWishSerializer(serializers.Serializer):
    mode = serializers.ChoiceField(CleaningMode.choices, default=CleaningMode.GROUPS)
    crop = _id_field(required=False, help_text="For `neighbours`: the representative.")
    cluster = _id_field(required=False, help_text="For `cluster`: which one.")
    holding = serializers.ListField(
        child=_id_field(),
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
        child=_id_field(),
        max_length=GRID_SIZE,
        default=list,
        help_text="Red: crops of another species. They come back.",
    )
    bad = serializers.ListField(
        child=_id_field(),
        max_length=GRID_SIZE,
        default=list,
        help_text="Black: bad images. May hold the representative.",
    )
    ignore_from = _id_field(
        allow_null=True,
        default=None,
        help_text="Yellow: this crop and all after it are not saved, whatever their marks. They come back.",
    )
    unloaded = serializers.ListField(
        child=_id_field(),
        max_length=GRID_SIZE,
        default=list,
        help_text="Crops whose pictures had not arrived. They get no label, and come back.",
    )
    label = _id_field(  # type: ignore[assignment]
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
    seconds = serializers.FloatField(
        min_value=0, max_value=SECONDS_PER_DAY, help_text="Time spent on the screen."
    )


class CleaningSavedSerializer(serializers.Serializer):
    label = CleaningLabelSerializer(  # type: ignore[assignment]
        allow_null=True, help_text="The label given, which may be new."
    )
    progress = CleaningProgressSerializer()


class ExpertAnswerSerializer(serializers.Serializer):
    names = serializers.ListField(
        child=serializers.CharField(max_length=200),
        max_length=2,
        help_text='One species, genus or family; two for "A or B"; none for a bad image. '
        "A name that is not in the species list is added to it.",
    )


class NamingExceptionSerializer(ExpertAnswerSerializer):
    crop = serializers.IntegerField()


class SheetAnswersSerializer(serializers.Serializer):
    answer = ExpertAnswerSerializer(
        allow_null=True, help_text="For every image but the exceptions. Null leaves those unanswered."
    )
    exceptions = serializers.ListField(child=NamingExceptionSerializer(), max_length=SHEET_SIZE)
    clicks = serializers.IntegerField(min_value=0, max_value=100_000, default=0)
    seconds = serializers.FloatField(min_value=0, max_value=10**7, default=0)


class SheetRequestSerializer(serializers.Serializer):
    pile = serializers.ChoiceField(Pile.choices, allow_null=True, default=None, help_text="Null takes any.")
    skip = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=2**31),
        max_length=500,
        default=list,
        help_text="Sheets not to return: the one on screen, to preload the next, and those put off.",
    )


class SheetCropSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    url = serializers.CharField()
    moment = serializers.CharField(allow_null=True, help_text="The page that shows it in its video.")


class SheetSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    pile = serializers.ChoiceField(Pile.choices)
    crops = SheetCropSerializer(many=True)
    others = serializers.IntegerField(help_text="Images of the cluster that are not shown.")
    suggestions = serializers.ListField(
        child=serializers.CharField(), help_text="Names that others gave, commonest first. None when blind."
    )


class NameChoiceSerializer(serializers.Serializer):
    name = serializers.CharField()
    common_name = serializers.CharField()
    rank = serializers.CharField()
    synonyms = serializers.ListField(child=serializers.CharField())
    picture = serializers.CharField(allow_null=True)


class SheetsLeftSerializer(serializers.Serializer):
    clusters = serializers.IntegerField()
    doubtful = serializers.IntegerField()
    blind = serializers.IntegerField()


class NamingStateSerializer(serializers.Serializer):
    left = SheetsLeftSerializer(help_text="Sheets that wait for this expert, in each pile.")
    done = serializers.IntegerField(help_text="Sheets that this expert has answered.")
    choices = NameChoiceSerializer(many=True, help_text="For autocomplete: species, genera and families.")


class NextSheetSerializer(NamingStateSerializer):
    sheet = SheetSerializer(allow_null=True, help_text="Null when nothing is left.")


class CropBatchSerializer(serializers.ModelSerializer):
    folders = serializers.ChoiceField(
        uploads.FolderTrust.choices, help_text="What the names of its folders are."
    )
    page = serializers.SerializerMethodField()

    class Meta:
        model = Batch
        fields = ["id", "name", "folders", "page"]

    def get_page(self, batch: Batch) -> str:
        return reverse("species:batch", args=[batch.pk])


class CropPartSerializer(serializers.Serializer):
    part = serializers.IntegerField(min_value=0, max_value=999_999)
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)
    paths = serializers.ListField(child=serializers.CharField(max_length=4096))
