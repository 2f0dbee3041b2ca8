from django.core.files.uploadedfile import SimpleUploadedFile

from annotator.exchange.exporter import ExportOptions
from annotator.exchange.options import ImportOptions
from annotator.exchange.services import PREVIEW_JOB, queue_export, queue_import
from tests.access.table import ADMIN

ROUTES = {
    "exchange:index": {"GET": ADMIN},
    "exchange:import": {"POST": ADMIN},
    "exchange:export": {"POST": ADMIN},
    "exchange:export-video": {"POST": ADMIN},
    "exchange:first-number": {"POST": ADMIN},
    "exchange:job": {"GET": ADMIN},
    "exchange:confirm": {"POST": ADMIN},
    "exchange:again": {"POST": ADMIN},
    "exchange:api-confirm": {"POST": ADMIN},
    "exchange:api-imports": {"POST": ADMIN},
    "exchange:api-exports": {"POST": ADMIN},
    "exchange:api-download": {"GET": ADMIN},
}


def populate(world):
    job = queue_export(world.project, world.users[ADMIN], ExportOptions("coco"))
    for name in ("exchange:job", "exchange:api-download"):
        world.arguments[name, "job_id"] = job.pk
    upload = SimpleUploadedFile("clip.xml", b"<video/>")
    preview = queue_import(world.project, world.users[ADMIN], [upload], ImportOptions(), kind=PREVIEW_JOB)
    for name in ("exchange:confirm", "exchange:again", "exchange:api-confirm"):
        world.arguments[name, "job_id"] = preview.pk
