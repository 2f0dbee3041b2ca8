from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.best.access import may_judge
from annotator.comments import access, selectors, services
from annotator.comments.models import MAX_COMMENT, Comment, Reply, ReplyAction
from annotator.common.api import validate_request
from annotator.groundtruth.access import get_ground_truth
from annotator.groundtruth.serializers import BoxField, whole_number_field
from annotator.projects.access import signed_in_user
from annotator.videos.access import get_video


def key_field() -> serializers.SlugField:
    return serializers.SlugField(max_length=64, help_text="Made by the sender. Sending it again is harmless.")


class NewCommentSerializer(serializers.Serializer):
    key = key_field()
    text = serializers.CharField(max_length=MAX_COMMENT)
    frame = whole_number_field()
    box = BoxField(required=False, allow_null=True, help_text="x, y, w, h. Without it, the whole frame.")
    track = serializers.CharField(max_length=64, required=False, allow_blank=True, trim_whitespace=False)
    send_back = serializers.BooleanField(required=False, help_text="Experts only.")


class NewReplySerializer(serializers.Serializer):
    key = key_field()
    text = serializers.CharField(max_length=MAX_COMMENT, required=False, allow_blank=True)
    action = serializers.ChoiceField(ReplyAction.choices, required=False)


class ReplySerializer(serializers.ModelSerializer):
    author = serializers.CharField(source="author.label")
    user = serializers.IntegerField(source="author_id")

    class Meta:
        model = Reply
        fields = read_only_fields = ("key", "author", "user", "text", "action", "created_at")


class CommentSerializer(serializers.ModelSerializer):
    author = serializers.CharField(source="author.label")
    user = serializers.IntegerField(source="author_id")
    box = BoxField(allow_null=True)
    replies = ReplySerializer(many=True)

    class Meta:
        model = Comment
        read_only_fields = ("key", "text", "frame", "track", "resolved", "created_at")
        fields = (*read_only_fields, "author", "user", "box", "replies")


class WorkCommentsSerializer(serializers.Serializer):
    comments = CommentSerializer(many=True)
    sent_back = serializers.BooleanField(help_text="Whether the work is with its author again.")
    may_send_back = serializers.BooleanField()
    unreachable = serializers.CharField(help_text="For experts: why its author would read no note, if so.")


class CommentListView(APIView):
    @extend_schema(responses=WorkCommentsSerializer)
    def get(self, request: Request, ground_truth_id: int) -> Response:
        """The comments on this work that you may read, oldest first."""
        user = signed_in_user(request)
        work = get_ground_truth(user, ground_truth_id)
        comments = access.visible_comments(user, work.video.project_id).filter(ground_truth=work)
        is_judge = may_judge(user, work.video)
        found = {
            "comments": comments,
            "sent_back": selectors.still_sent_back(comments).exists(),
            "may_send_back": is_judge and not services.send_back_obstacle(work, user),
            "unreachable": services.why_author_is_unreachable(work) if is_judge else "",
        }
        return Response(WorkCommentsSerializer(found).data)

    @extend_schema(request=NewCommentSerializer, responses={204: None})
    def post(self, request: Request, ground_truth_id: int) -> Response:
        """Pin a comment to a fish of this work, to a place or to a frame."""
        user = signed_in_user(request)
        work = get_ground_truth(user, ground_truth_id)
        given = validate_request(NewCommentSerializer, request.data)
        pin = services.send_back if given.pop("send_back", False) else services.pin_comment
        pin(work, user, services.NewComment(**given))
        return Response(status=status.HTTP_204_NO_CONTENT)


class CommentDetailView(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, video_id: int, comment_key: str) -> Response:
        """Delete a comment of your own that nobody has answered."""
        user = signed_in_user(request)
        services.delete_comment(access.get_comment(user, get_video(user, video_id), comment_key), user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class ReplyListView(APIView):
    @extend_schema(request=NewReplySerializer, responses={204: None})
    def post(self, request: Request, video_id: int, comment_key: str) -> Response:
        """Answer a comment, resolve or reopen it, or send its work back with it."""
        user = signed_in_user(request)
        comment = access.get_comment(user, get_video(user, video_id), comment_key)
        services.add_reply(comment, user, **validate_request(NewReplySerializer, request.data))
        return Response(status=status.HTTP_204_NO_CONTENT)
