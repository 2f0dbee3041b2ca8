from annotator.lengths.models import SyncPoint
from annotator.lengths.rigs.services import BOARD_JOB
from tests.access.table import ADMIN, ANNOTATOR, EXPERT
from tests.lengths.rigs import make_calibration, make_pair

ROUTES = {
    "lengths:calibrations": {"GET": ANNOTATOR},
    "lengths:import-calibration": {"GET": ADMIN, "POST": ADMIN},
    "lengths:chessboard-pictures": {"GET": ADMIN, "POST": ADMIN},
    "lengths:calibrating": {"GET": ADMIN},
    "lengths:calibration": {"GET": ANNOTATOR, "POST": ADMIN},
    "lengths:give-calibration": {"POST": ADMIN},
    "lengths:delete-calibration": {"POST": ADMIN},
    "lengths:download-calibration": {"GET": ANNOTATOR},
    "lengths:stereo": {"GET": ANNOTATOR, "POST": ADMIN},
    "lengths:import-for-deployment": {"GET": ADMIN, "POST": ADMIN},
    "lengths:chessboard-footage": {"GET": ADMIN, "POST": ADMIN},
    "lengths:sync-by-sound": {"POST": EXPERT},
    "lengths:sync": {"GET": EXPERT, "POST": EXPERT},
    "lengths:delete-sync-point": {"POST": EXPERT},
}
OF_A_DEPLOYMENT = ("stereo", "import-for-deployment", "chessboard-footage", "sync-by-sound", "sync")


def populate(world):
    calibration = make_calibration(world.project, "Made from a chessboard", from_board=True)
    pair = make_pair(world.project, "Calibrated drop", calibration)
    world.arguments["calibration_id"] = calibration.pk
    world.arguments["point_id"] = SyncPoint.objects.get(video__deployment=pair.deployment).pk
    for name in OF_A_DEPLOYMENT:
        world.arguments[f"lengths:{name}", "deployment_id"] = pair.deployment_id
    job = world.project.jobs.create(kind=BOARD_JOB, title="Calibrate", input={"name": "Rig"}, state="failed")
    world.arguments["lengths:calibrating", "job_id"] = job.pk
