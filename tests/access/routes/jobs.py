from annotator.jobs.services import enqueue_job
from tests.access.table import ADMIN, ANNOTATOR

ROUTES = {
    "jobs:list": {"GET": ANNOTATOR},
    "jobs:act": {"POST": ADMIN},
    "jobs:api-jobs": {"GET": ANNOTATOR},
    "jobs:api-job": {"GET": ADMIN, "POST": ADMIN},
}


def populate(world):
    job = enqueue_job("test.wait", world.project, title="A job", input={}, user=world.users[ADMIN])
    world.arguments["job_id"] = job.pk
