import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotator.config.settings")
app = Celery("shoalmark", include=["annotator.jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
