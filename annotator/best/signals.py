from collections.abc import Iterable, Sequence
from typing import Any

from annotator.best.models import BestGroundTruth, Release
from annotator.common.signals import Signal
from annotator.core.annotation import Annotation
from annotator.core.progress import Progress
from annotator.projects.models import Project
from annotator.videos.models import Video

consolidation_starting = Signal[[Project, Progress], list[str]]()
"""A whole project is about to be consolidated. Receivers bring its inputs up to date, and return refusals."""

named_crops_wanted = Signal[[Sequence[Video]], Iterable[tuple[int, list[Any]]]]()
"""Asks for these videos' named crops: a video's id, and [frame, box, taxon ids, confidence, by an expert]."""

version_built = Signal[[BestGroundTruth, Annotation, dict[str, int]], None]()
"""A new version, with its content and its taxa's ids by name, so that nobody has to read it back."""

consolidation_job_finished = Signal[[Project, int | None], None]()
"""A job has consolidated the video with this id, or with None the whole project. Commands do not send it."""

release_created = Signal[[Release], None]()
