from hashlib import blake2s

from django.db import models
from django.urls import reverse

from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import User
from annotator.videos.models import Video, VideoPart, VideoState

MAX_COMMENT = 2000  # characters


def markers_key(key: str, ground_truth_id: int | None) -> str:
    """The key of one person's copy of a note that went to everybody who marked a fish."""
    return blake2s(f"{ground_truth_id}:{key}".encode(), digest_size=16).hexdigest()


class Comment(VideoPart):
    """A note pinned to a fish or a place on one frame. It outlives the fish, and the work that it is on."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="comments", db_index=False)
    key = models.CharField(max_length=64)  # made by the sender, so that sending twice is harmless
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    # The work that it is on. None once that is deleted, as a skipped task is.
    ground_truth = models.ForeignKey(GroundTruth, models.SET_NULL, null=True, related_name="comments")
    track = models.CharField(max_length=64, blank=True)  # the key of its fish in that work
    frame = models.PositiveIntegerField()
    box = models.JSONField(null=True)  # x, y, w, h. A place has no size, and None is the whole frame.
    text = models.TextField()
    resolved = models.BooleanField(default=False)
    sent_back_at = models.DateTimeField(null=True)  # when the work was last sent back with it
    deleted = models.BooleanField(default=False)  # only its key is kept, so that it cannot be sent again
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["video", "key"], name="one_comment_per_key")]

    def get_absolute_url(self) -> str:
        """Its frame in the editor, or on the video's page if there is no work or no footage to open."""
        if self.ground_truth_id is None or self.video.state != VideoState.READY:
            return f"{reverse('videos:detail', args=[self.video_id])}?frame={self.frame}"
        editor = reverse("groundtruth:edit", args=[self.ground_truth_id])
        return f"{editor}?frame={self.frame}&comment={self.key}"


class ReplyAction(models.TextChoices):
    NONE = "none", ""
    RESOLVE = "resolve", "resolved this"
    REOPEN = "reopen", "reopened this"
    SEND_BACK = "send-back", "sent the work back"


class Reply(models.Model):
    """Words under a comment, a change of its state, or both."""

    comment = models.ForeignKey(Comment, models.CASCADE, related_name="replies", db_index=False)
    key = models.CharField(max_length=64)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    text = models.TextField(blank=True)
    action = models.CharField(max_length=10, choices=ReplyAction, default=ReplyAction.NONE)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["comment", "key"], name="one_reply_per_key")]
