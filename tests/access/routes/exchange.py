from annotator.exchange.exporting import ExportOptions
from annotator.exchange.jobs import start_export
from tests.access.table import ADMIN

ROUTES = {
    "exchange:index": {"GET": ADMIN},
    "exchange:import": {"POST": ADMIN},
    "exchange:export": {"POST": ADMIN},
    "exchange:export-video": {"POST": ADMIN},
    "exchange:job": {"GET": ADMIN},
    "exchange:api-imports": {"POST": ADMIN},
    "exchange:api-exports": {"POST": ADMIN},
    "exchange:api-download": {"GET": ADMIN},
}


def populate(world):
    job = start_export(world.project, world.users[ADMIN], ExportOptions("coco"))
    for name in ("exchange:job", "exchange:api-download"):
        world.arguments[name, "job_id"] = job.pk
