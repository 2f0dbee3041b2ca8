from annotator.assist.signals import detector_run_stored
from annotator.best.models import BestGroundTruth
from annotator.best.signals import release_created, version_built
from annotator.core.annotation import Annotation
from annotator.groundtruth.models import GroundTruth
from annotator.passage import exporter, selectors, services
from annotator.videos.signals import frames_renumbered

release_created.connect(exporter.freeze_passage)
frames_renumbered.connect(services.renumber_crossings)


@version_built.connect
def store_best_paths(best: BestGroundTruth, annotation: Annotation, taxa: dict[str, int]) -> None:
    if selectors.has_lines(best.video.project_id) and (row := selectors.line_of(best.video)):
        services.store_paths(best.video, row.line, str(best.pk), annotation, by_machine=False)


@detector_run_stored.connect
def store_detector_paths(run: GroundTruth) -> None:
    if selectors.has_lines(run.video.project_id) and (row := selectors.line_of(run.video)):
        work = selectors.detector_work([run])[run.video_id]
        services.store_paths(run.video, row.line, work.version, work.read(), by_machine=True)
