from annotator.assist.signals import detection_job_finished
from annotator.best.signals import consolidation_job_finished
from annotator.clicks.signals import plays_consolidated
from annotator.core.renumbering import Renumbering
from annotator.projects.models import Project, User
from annotator.videos.models import Video
from annotator.videos.signals import frames_renumbered
from games.flash import clips, job_queue, results
from games.signals import guest_merged


@detection_job_finished.connect
@consolidation_job_finished.connect
def prepare_clips_again(project: Project, video_id: int | None) -> None:
    videos = project.videos.filter(flash_opening__isnull=False)
    for video in videos if video_id is None else videos.filter(pk=video_id):
        job_queue.queue_clip_preparation(video)


@plays_consolidated.connect
def confirm_discoveries(video: Video) -> None:
    results.apply_click_verdicts(video)
    if hasattr(video, "flash_opening"):
        job_queue.queue_clip_preparation(video)


@frames_renumbered.connect
def cut_clips_again(video: Video, renumbering: Renumbering) -> None:
    for clip in video.flash_clips.exclude(pack=""):
        clips.drop_pack(clip)
    prepare_clips_again(video.project, video.pk)


@guest_merged.connect
def publish_merged_scores(account: User) -> None:
    for project in Project.objects.filter(arcade__sessions__user=account).distinct():
        results.publish_quality(project, account)
