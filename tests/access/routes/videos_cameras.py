from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.models import Period
from annotator.videos.periods import save_period
from annotator.videos.placement import get_or_create_camera
from tests.access.table import ADMIN, ANNOTATOR

ROUTES = {
    "videos:deployment": {"GET": ANNOTATOR, "POST": ADMIN},
    "videos:rename-camera": {"GET": ADMIN, "POST": ADMIN},
    "videos:count-camera": {"POST": ADMIN},
    "videos:place-afresh": {"POST": ADMIN},
    "videos:api-cameras": {"GET": ANNOTATOR},
    "videos:api-camera": {"GET": ANNOTATOR, "PATCH": ADMIN},
    "videos:api-periods": {"GET": ANNOTATOR, "POST": ADMIN},
    "videos:api-period": {"GET": ANNOTATOR, "PATCH": ADMIN, "DELETE": ADMIN},
}


def populate(world):
    rig = get_or_create_deployment(world.project, "Rig")
    camera, period = get_or_create_camera(rig, "Left"), save_period(Period(deployment=rig, start=0, end=60))
    world.arguments.update(camera_id=camera.pk, period_id=period.pk)
    world.arguments["videos:api-periods", "deployment_id"] = rig.pk
