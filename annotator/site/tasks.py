"""Imported for the job kinds that they register."""

from annotator.site.backup import tasks as _backup  # noqa: F401
from annotator.site.deletion import purging as _purging  # noqa: F401
