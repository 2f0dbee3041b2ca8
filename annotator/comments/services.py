"""Pinning, answering and resolving comments, and sending work back with them.

Every call takes a key that its sender made. A second call with the same key changes nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from annotator.best.access import REVIEW_ROLE
from annotator.best.models import BestTrack
from annotator.comments.access import COMMENT_ROLE
from annotator.comments.models import MAX_COMMENT, Comment, ReplyAction, markers_key
from annotator.core.errors import InputError
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.store import submitted_ground_truths
from annotator.projects.access import require_role, role_in_project
from annotator.projects.models import User
from annotator.videos.models import Video


@dataclass(frozen=True)
class NewComment:
    key: str
    text: str
    frame: int
    box: Sequence[float] | None = None
    track: str = ""


def pin_comment(ground_truth: GroundTruth, user: User, new: NewComment) -> Comment:
    video = ground_truth.video
    if not 0 < len(new.text.strip()) <= MAX_COMMENT:
        raise InputError(f"A comment holds 1 to {MAX_COMMENT:,} characters.")
    if new.frame < 0 or 0 < video.frame_count <= new.frame:
        raise InputError(f"{video.name} has no frame {new.frame}.")
    comment, _ = Comment.objects.get_or_create(
        video=video,
        key=new.key,
        defaults={
            "author": user,
            "ground_truth": ground_truth,
            "track": new.track,
            "frame": new.frame,
            "box": None if new.box is None else [float(number) for number in new.box],
            "text": new.text.strip(),
        },
    )
    if comment.author_id != user.pk:
        raise InputError("Somebody else's comment has this key.")
    return comment


@transaction.atomic
def add_reply(comment: Comment, user: User, key: str, text: str = "", action: str = ReplyAction.NONE) -> None:
    Comment.with_deleted.select_for_update().get(pk=comment.pk)  # so that replies act in their order
    if comment.replies.filter(key=key).exists():
        return
    if not text.strip() and action == ReplyAction.NONE:
        raise InputError("Write something first.")
    row = Comment.objects.filter(pk=comment.pk)
    if action == ReplyAction.SEND_BACK:
        require_role(user, comment.video.project_id, REVIEW_ROLE)
        if obstacle := send_back_obstacle(comment.ground_truth, user):
            raise InputError(obstacle)
        row.update(resolved=False, sent_back_at=timezone.now())
    elif action != ReplyAction.NONE:
        resolved = action == ReplyAction.RESOLVE
        if not row.exclude(resolved=resolved).update(resolved=resolved):
            action = ReplyAction.NONE  # somebody else was first
    comment.replies.create(key=key, author=user, text=text, action=action)


@transaction.atomic
def delete_comment(comment: Comment, user: User) -> None:
    if comment.author_id != user.pk:
        raise PermissionDenied("Only its author can delete a comment. Resolve it instead.")
    if comment.replies.exclude(author=user).exclude(text="").exists():
        raise InputError("Somebody has answered this comment, so it cannot be deleted. Resolve it instead.")
    comment.replies.all().delete()
    Comment.objects.filter(pk=comment.pk).update(deleted=True, text="", sent_back_at=None)


def send_back_obstacle(ground_truth: GroundTruth | None, sender: User) -> str:
    """Why this work cannot go back to its author, or "" if it can."""
    if ground_truth is None or ground_truth.author is None:
        return "This is no person's work, so there is nobody to send it back to."
    author = ground_truth.author
    if author == sender:
        return "This is your own work."
    if ground_truth.submitted_revision is None:
        return f"{author.label} has not submitted this work yet."
    return why_author_is_unreachable(ground_truth)


def why_author_is_unreachable(ground_truth: GroundTruth) -> str:
    """What to tell a checker whose note on this work would be read by nobody, or "" if it would be read."""
    if (author := ground_truth.author) is None:
        return ""
    role = role_in_project(author, ground_truth.video.project_id) or 0
    if not author.can_sign_in:
        reason = "cannot sign in"
    elif role < (REVIEW_ROLE if ground_truth.gold else COMMENT_ROLE):
        reason = "can no longer open this work"
    else:
        return ""
    return (
        f"{author.label} {reason}, so a note would reach nobody. "
        "Correct the fish yourself, while checking or in the best ground truth."
    )


@transaction.atomic
def send_back(ground_truth: GroundTruth, user: User, new: NewComment) -> Comment:
    """Pin a comment to submitted work, and put that work on its author's overview. It goes on counting."""
    comment = pin_comment(ground_truth, user, new)
    if not comment.deleted:
        add_reply(comment, user, new.key, action=ReplyAction.SEND_BACK)
    return comment


@transaction.atomic
def send_back_to_markers(
    video: Video, sender: User, new: NewComment, fish: BestTrack | None = None
) -> list[Comment]:
    """Send a fish of the best ground truth back to each person who marked it.

    With no fish, as for one that was missed, the comment goes to each person who looked at its frame. Each
    gets a comment of their own, so that nobody learns what the others marked or answered.
    """
    marked = {source["ground_truth"]: source["track"] for source in fish.sources} if fish else {}
    work = list(submitted_ground_truths(video).filter(gold=False))
    chosen = [each for each in work if each.pk in marked] or [
        each for each in work if any(start <= new.frame < stop for start, stop in each.coverage)
    ]
    obstacles = [send_back_obstacle(each, sender) for each in chosen]
    if all(obstacles):
        reasons = [*filter(None, map(why_author_is_unreachable, chosen)), *obstacles]
        raise InputError(reasons[0] if reasons else "Nobody has submitted work on this frame.")
    return [
        send_back(
            each, sender, replace(new, key=markers_key(new.key, each.pk), track=marked.get(each.pk, ""))
        )
        for each, obstacle in zip(chosen, obstacles, strict=True)
        if not obstacle
    ]
