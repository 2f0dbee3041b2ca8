import gc
import os
from importlib import import_module

import cv2
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from threadpoolctl import threadpool_limits

from annotator.common.signals import load_from_every_app

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotator.config.settings")
application = get_wsgi_application()

# Before the server forks, so that no first request waits for imports, and no later one for the garbage
# collector to walk through them.
import_module(settings.ROOT_URLCONF)
for module in ("receivers", "panels"):
    load_from_every_app(module)
gc.freeze()
gc.set_threshold(20_000)  # at the usual 700, it interrupts a page of many rows hundreds of times

# On a busy machine, a small product of matrices spends thirty times its own time waiting for helper threads.
threadpool_limits(1)
cv2.setNumThreads(1)
