from annotator.core.annotation import Annotation
from annotator.core.coverage import Coverage
from annotator.groundtruth import store
from annotator.groundtruth.models import Kind
from annotator.projects.services import member_named


def submit(video, username, *tracks, looked=((0, 100),), kind=Kind.IMPORTED, submitted=True, **fields):
    """Store somebody's tracks as a ground truth. With no name, it is the detector's."""
    author = member_named(video.project, username) if username else None
    annotation = Annotation(tracks, Coverage.of(looked))
    ground_truth = store.write(video, annotation, author=author, kind=kind, submitted=submitted, **fields)
    store.publish([ground_truth])
    return ground_truth
