"""Django settings. docs/run/running.md lists the environment variables."""

import os
from pathlib import Path

import django_stubs_ext
from django.core.exceptions import ImproperlyConfigured

from annotator.config import environment
from annotator.core.vision.pretrained import requested_device

django_stubs_ext.monkeypatch()

PACKAGE = Path(__file__).resolve().parent.parent
DATA = environment.open_data_folder()
SECRET_KEY = environment.secret_key(DATA)
DEBUG = False

# The address that people type, when a proxy stands in front. Links in mail use it and nothing else.
PUBLIC_URL = environment.public_url()
LISTENING = os.environ.get("SHOALMARK_LISTENING", "")  # `serve` tells its processes where it listens
PULSE_FILE = os.environ.get("SHOALMARK_PULSE_FILE", "")  # a worker touches it, for a health check
ALLOWED_HOSTS = environment.read_list("SHOALMARK_HOSTS") or ["*"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_NAME = "shoalmark_session"
CSRF_COOKIE_NAME = "shoalmark_csrf"
if PUBLIC_URL.startswith("https://"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = PUBLIC_URL.removeprefix("https://")
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_REDIRECT_EXEMPT = ["^health/$"]  # asked for from inside, over plain HTTP
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # HSTS for subdomains, and browsers' preload lists, bind hosts that are not ours to speak for.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

VIDEO_ROOTS = [
    Path(p).expanduser().resolve() for p in environment.read_list("SHOALMARK_VIDEO_ROOTS", os.pathsep)
]
MAX_UPLOAD_BYTES = environment.read_whole_number("SHOALMARK_MAX_UPLOAD_GB", 64) * 1024**3
JOB_WORKERS = environment.read_whole_number("SHOALMARK_JOB_WORKERS", 2)
# A connection stays with one process, and a process uses one core at most. With only as many as there are
# cores, one would be swamped while another idled.
WEB_WORKERS = environment.read_whole_number("SHOALMARK_WEB_WORKERS", 4)
OUTLINE_MODEL = os.environ.get("SHOALMARK_OUTLINE_MODEL", "")  # a name, a folder or "off"
CROP_MODEL = os.environ.get("SHOALMARK_CROP_MODEL", "")  # likewise
BACKBONE_MODEL = os.environ.get("SHOALMARK_BACKBONE_MODEL", "")  # likewise
try:
    requested_device()  # the models read it themselves, but a bad one must fail at start
except ValueError as error:
    raise ImproperlyConfigured(error) from error
INFERENCE_URL = environment.inference_url()
WORMS_URL = environment.worms_url()
FLASH_TIME_SCALE = 1.0  # of each level's length; only the tests change it

INSTALLED_APPS = [
    "annotator.site",
    "games",
    "games.match",
    "games.flash.bonus",
    "games.flash",
    "annotator.challenges",
    "annotator.evaluation",
    "annotator.exchange",
    "annotator.surveys",
    "annotator.gallery",
    "annotator.naming",
    "annotator.learning",
    "annotator.behaviours",
    "annotator.species",
    "annotator.work",
    "annotator.comments",
    "annotator.lengths",
    "annotator.passage",
    "annotator.clicks",
    "annotator.assist",
    "annotator.best",
    "annotator.groundtruth",
    "annotator.videos",
    "annotator.jobs",
    "annotator.projects",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "rest_framework",
    "rest_framework.authtoken",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "annotator.common.middleware.ContentSecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "annotator.site.middleware.ScreeningMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "annotator.common.middleware.SamePersonMiddleware",
    "games.middleware.GuestMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "annotator.common.middleware.InputErrorMiddleware",
]

ROOT_URLCONF = "annotator.config.urls"
FORM_RENDERER = "annotator.common.forms.FormRenderer"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "annotator.site.navigation",
                "annotator.common.pages",
                "annotator.common.charts",
            ],
        },
    }
]

DATABASES = {"default": environment.database_settings(DATA)}
# Each process's own memory, for what may be a few seconds out of date.
CACHES = {
    "default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 5000}}
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

AUTH_USER_MODEL = "projects.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:sign-in"
LOGIN_REDIRECT_URL = "projects:list"
globals().update(environment.mail_settings())
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = os.environ.get("EMAIL_FROM", "shoalmark@localhost")

MEDIA_ROOT = DATA / "media"  # never served by URL: every file goes out through a view that checks the user
STORAGES = {
    "default": environment.storage_settings(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
MAX_COPIES_BYTES = environment.read_whole_number("SHOALMARK_S3_CACHE_GB", 20) * 1024**3
ACCEL_REDIRECT = environment.accel_redirect()
FILE_UPLOAD_TEMP_DIR = DATA / "tmp"
DATA_UPLOAD_MAX_MEMORY_SIZE = 2560 * 1024  # of a request, its files aside
DATA_UPLOAD_MAX_NUMBER_FILES = 500  # an import takes one file for each video
STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE / "static"]
WHITENOISE_USE_FINDERS = True  # so that an installed package needs no collectstatic
WHITENOISE_MAX_AGE = 0

REST_FRAMEWORK = {
    # Tokens come first, so that an expired sign-in is a 401 and a forbidden act a 403.
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "annotator.projects.rate_limits.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["annotator.common.api.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "annotator.common.api.ContentNegotiation",
    "DEFAULT_PARSER_CLASSES": ["annotator.common.api.JSONParser"],
    "DEFAULT_PAGINATION_CLASS": "annotator.common.api.ApiPagination",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "annotator.common.middleware.handle_api_error",
    "URL_FORMAT_OVERRIDE": None,
    "NUM_PROXIES": environment.read_whole_number("SHOALMARK_PROXIES", 0, least=0),
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Shoalmark API",
    "DESCRIPTION": "Send `Authorization: Token <key>`. Make a key on your account page.",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_SETTINGS": {"deepLinking": False},  # which would put a link inside each button
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "/static/logo.svg",
    "ENUM_NAME_OVERRIDES": {
        "JobState": "annotator.jobs.models.JobState",
        "FlashAttemptState": "games.flash.models.AttemptState",
        "EventState": "annotator.behaviours.models.EventState",
        "Question": "annotator.best.models.DisputeKind",
        "GroundTruthKind": "annotator.groundtruth.models.GroundTruthKind",
        "Scope": "annotator.groundtruth.models.SCOPES",
        "Marking": "annotator.groundtruth.models.MARKINGS",
        "PlaybackSource": "annotator.videos.playback.PlaybackSource",
        "AttributeKind": "annotator.projects.models.ATTRIBUTE_KINDS",
        "MaxNFrameStatus": "annotator.surveys.checking.api.FRAME_STATUSES",
        "CleaningMode": "annotator.species.models.CleaningMode",
        "ReplyAction": "annotator.comments.models.ReplyAction",
    },
}

CELERY_BROKER_URL, CELERY_BROKER_TRANSPORT_OPTIONS = environment.broker_settings(DATA)
CELERY_ACCEPT_CONTENT = ["json"]
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False  # the Job row is the record; the sweep sends a lost message again
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}, "kombu.connection": {"level": "ERROR"}},
}
