from annotator.common.signals import Signal
from annotator.projects.models import Project, User

context_changed = Signal[[int], None]()
"""The project with this id has a changed species list, or its videos have moved within their periods."""

attributes_changed = Signal[[Project], None]()
"""An attribute of this project has been added, changed or removed. Receivers may queue a job."""

access_reduced = Signal[[int, User], None]()
"""In the project with this id, this member may no longer annotate."""
