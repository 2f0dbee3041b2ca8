from annotator.assist.services import BACKGROUND_PRIORITY
from annotator.assist.signals import detection_job_finished
from annotator.naming.job_queue import queue_proposal_jobs
from annotator.projects.models import Project
from annotator.videos.models import VideoState


@detection_job_finished.connect
def describe_new_proposals(project: Project, video_id: int | None) -> None:
    from annotator.naming.examples import videos_with_undescribed_proposals  # it brings scikit-learn

    ready = project.videos.filter(state=VideoState.READY)
    videos = ready.filter(pk=video_id) if video_id else ready
    queue_proposal_jobs(project, videos_with_undescribed_proposals(videos), BACKGROUND_PRIORITY)
