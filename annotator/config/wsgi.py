import gc
import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotator.config.settings")
application = get_wsgi_application()

# Before the server forks, so that no first request waits for imports, and no later one for the garbage
# collector to walk through them.
import_module(settings.ROOT_URLCONF)
gc.freeze()
gc.set_threshold(20_000)  # at the usual 700, it interrupts a page of many rows hundreds of times
