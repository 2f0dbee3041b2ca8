import os

from celery import Celery
from kombu.transport import TRANSPORT_ALIASES

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotator.config.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # Django's checks would load every view into the worker
TRANSPORT_ALIASES["filesystem"] = "annotator.config.broker:Transport"
app = Celery("shoalmark", include=["annotator.jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
