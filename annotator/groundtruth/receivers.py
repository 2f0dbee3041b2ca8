from annotator.core.annotation import Coverage
from annotator.groundtruth.access import blind_tasks
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.groundtruth.selectors import SUBMITTED_COVERAGE
from annotator.projects.models import Role
from annotator.videos.figures import FiguresRequest
from annotator.videos.signals import figures_wanted


@figures_wanted.connect
def report_work_done(request: FiguresRequest) -> None:
    """Annotators are told of their own work alone, and so is anyone with a blind task on the video."""
    blind = set(blind_tasks(request.user).values_list("video", flat=True))
    for video in blind:
        request.figures[video].is_blind = True
    work = GroundTruth.objects.filter(video__in=request.videos).exclude(kind=GroundTruthKind.DETECTED)
    if request.role < Role.EXPERT:
        work = work.filter(author=request.user, gold=False)
    fields = ("video", "author", "submitted_revision", SUBMITTED_COVERAGE, "task_start", "task_stop")
    for video, author, submitted, ranges, first, last in work.order_by().values_list(*fields):
        if video in blind and author != request.user.pk:
            continue
        figures = request.figures[video]
        if submitted is None:
            figures.has_drafts = True
            continue
        if first is not None and last is not None:  # a task speaks for its own frames alone
            ranges = [(max(start, first), min(stop, last)) for start, stop in ranges]
        figures.people.add(author)
        figures.watched |= Coverage.of(ranges)
