from rest_framework import serializers


class QuizCardSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    picture = serializers.CharField()
    name = serializers.CharField()
    common_name = serializers.CharField()
    family = serializers.CharField()


class QuizQuerySerializer(serializers.Serializer):
    id = serializers.IntegerField()
    number = serializers.IntegerField()
    picture = serializers.CharField()
    candidates = QuizCardSerializer(many=True)


class QuizStateSerializer(serializers.Serializer):
    total = serializers.IntegerField()
    answered = serializers.IntegerField()
    score = serializers.IntegerField()
    recognised = serializers.IntegerField(help_text="Species matched with every expert agreeing.")
    helped = serializers.IntegerField(help_text="Answers on crops that no expert has named.")
    queries = QuizQuerySerializer(many=True, help_text="The one to answer, and the one after it.")


class QuizChoiceSerializer(serializers.Serializer):
    card = serializers.IntegerField(allow_null=True, help_text='A candidate\'s id, or null for "others".')


class QuizSupportSerializer(QuizChoiceSerializer):
    judges = serializers.IntegerField()


class QuizVerdictSerializer(serializers.Serializer):
    choice = serializers.IntegerField(allow_null=True, help_text="The answer that stands.")
    points = serializers.IntegerField()
    by_experts = serializers.BooleanField(help_text="Otherwise the judges are other players.")
    judges = serializers.IntegerField()
    support = QuizSupportSerializer(many=True, help_text="The choices that some judges agree with.")
    species = QuizCardSerializer(allow_null=True, help_text="The one with the most judges.")
    also = serializers.ListField(child=serializers.CharField(), help_text="Species that tie with it.")


class QuizAnsweredSerializer(serializers.Serializer):
    verdict = QuizVerdictSerializer()
    state = QuizStateSerializer()
