from annotator.core.annotation import Annotation, Coverage
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruthKind
from annotator.projects.services import get_or_create_member


def submit(
    video, username, *tracks, looked=((0, 100),), kind=GroundTruthKind.IMPORTED, submitted=True, **fields
):
    """Store somebody's tracks as a ground truth. With no name, it is the detector's."""
    author = get_or_create_member(video.project, username) if username else None
    annotation = Annotation(tracks, Coverage.of(looked))
    ground_truth = store.write_ground_truth(
        video, annotation, author=author, kind=kind, submitted=submitted, **fields
    )
    store.publish_ground_truths([ground_truth])
    return ground_truth
