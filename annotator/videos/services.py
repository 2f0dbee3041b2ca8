"""The writes that other apps may ask for."""

from annotator.videos.ingesting import ingest, queue_ingest
from annotator.videos.metadata import deployment_named, fill_metadata
from annotator.videos.registering import add_file

__all__ = ["add_file", "deployment_named", "fill_metadata", "ingest", "queue_ingest"]
