from tests.access.table import ADMIN, ANNOTATOR

ROUTES = {
    "videos:import-deployments": {"GET": ADMIN, "POST": ADMIN},
    "videos:download-deployments": {"GET": ANNOTATOR},
}
