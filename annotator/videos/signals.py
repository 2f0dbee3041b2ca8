from annotator.common.signals import Signal
from annotator.projects.models import User
from annotator.videos.models import Video

ingest_finished = Signal[[Video, User | None], None]()
"""A job has prepared this video, which this user added. The `ingest` command does not send it."""
