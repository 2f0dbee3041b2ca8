from typing import Any

from annotator.common.signals import Signal
from annotator.groundtruth.models import GroundTruth
from annotator.videos.models import Video

submissions_changed = Signal[[list[int]], None]()
"""The submitted work on the videos with these ids has changed, in any way.

Commands send this too. A command returns when its own work is done, so receivers must queue no job.
"""

ground_truth_submitted = Signal[[GroundTruth], None]()
"""Somebody has submitted this in the editor, or imported it in the browser."""

ground_truth_withdrawn = Signal[[Video], None]()
"""Somebody has deleted a submitted ground truth of this video."""

ground_truth_forked = Signal[[GroundTruth], None]()
"""This is a new copy of its `derived_from`."""

edit_applied = Signal[[GroundTruth, str, dict[str, Any]], None]()
"""This client's edit is being applied, and may hold parts for higher apps, such as events.

It is sent in the edit's transaction, so exactly once. An `InputError` refuses the edit.
"""
