from rest_framework import serializers

from games.flash.bonus.rules import MOST_PICTURES


class DealtSerializer(serializers.Serializer):
    round = serializers.IntegerField()
    generated = serializers.BooleanField(help_text="Generated footage, which the screen must call that.")


class AnswerSerializer(serializers.Serializer):
    round = serializers.IntegerField()


class VerdictSerializer(serializers.Serializer):
    points = serializers.IntegerField(help_text="Already added to the session.")
    remark = serializers.CharField()


class FollowRingSerializer(serializers.Serializer):
    x = serializers.FloatField()
    y = serializers.FloatField()
    radius = serializers.FloatField()


class FollowOfferSerializer(DealtSerializer):
    pictures = serializers.ListField(child=serializers.CharField(), help_text="JPEGs, in base 64.")
    rate = serializers.IntegerField(help_text="Pictures a second.")
    width = serializers.IntegerField()
    height = serializers.IntegerField()
    ring = FollowRingSerializer(help_text="Around the fish on the first picture, in its pixels.")


class FollowAnswerSerializer(AnswerSerializer):
    line = serializers.ListField(
        child=serializers.ListField(
            child=serializers.FloatField(), min_length=2, max_length=2, allow_null=True
        ),
        max_length=MOST_PICTURES,
        help_text="For each picture, x and y in its pixels, or null where the finger was lifted.",
    )


class FollowVerdictSerializer(VerdictSerializer):
    near = serializers.ListField(child=serializers.BooleanField(), help_text="Which points were on the fish.")


class MatchOfferSerializer(DealtSerializer):
    reference = serializers.CharField(help_text="A data URL.")
    photos = serializers.ListField(child=serializers.CharField(), help_text="Data URLs, in random order.")
    borrowed = serializers.IntegerField(help_text="How many of them the player did not take.")


class MatchAnswerSerializer(AnswerSerializer):
    choice = serializers.IntegerField(min_value=0, help_text="A place in `photos`.")


class MatchLikenessSerializer(serializers.Serializer):
    keypoints = serializers.IntegerField(help_text="SIFT keypoints that match the reference's.")
    colour = serializers.FloatField(help_text="The overlap of their colours, from 0 to 1.")
    best = serializers.BooleanField()


class MatchVerdictSerializer(VerdictSerializer):
    likenesses = MatchLikenessSerializer(many=True)
