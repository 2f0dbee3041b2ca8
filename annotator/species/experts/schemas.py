"""What the naming screen sends and receives."""

from rest_framework import serializers

from annotator.species.experts.models import MOST_SHOWN, Pile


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
    exceptions = serializers.ListField(child=NamingExceptionSerializer(), max_length=MOST_SHOWN)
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
