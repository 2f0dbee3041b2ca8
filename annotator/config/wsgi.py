import gc
import os
from importlib import import_module

import cv2
import django
from django.conf import settings
from threadpoolctl import threadpool_limits

from annotator.config.handler import WSGIHandler

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotator.config.settings")
django.setup(set_prefix=False)
application = WSGIHandler()

# Before the server forks, so that no first request waits for imports, and no later one for the garbage
# collector to walk through them.
import_module(settings.ROOT_URLCONF)
gc.freeze()
gc.set_threshold(20_000)  # at the usual 700, it interrupts a page of many rows hundreds of times

# On a busy machine, a small product of matrices spends thirty times its own time waiting for helper threads.
threadpool_limits(1)
cv2.setNumThreads(1)
