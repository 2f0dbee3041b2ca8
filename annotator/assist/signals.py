from annotator.assist.detectors import Detector
from annotator.common.signals import Signal
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Project

promoted_detector_wanted = Signal[[Project], Detector | None]()
"""Asks for the trained model that this project has chosen to pre-annotate with, if there is one."""

promoted_detector_searches_sets = Signal[[Project], bool]()
"""Asks whether that model can find fish in an image set, without loading it."""

detector_run_stored = Signal[[GroundTruth], None]()
"""This is now its video's current run. Commands send this too, so receivers must queue no job."""

detection_job_finished = Signal[[Project, int | None], None]()
"""A job has found or imported proposals for the video with this id, or with None for any of the project's."""
