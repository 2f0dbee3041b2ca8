from tests.access.table import EXPERT, PLAYER

ROUTES = {
    "projects:import-species": {"GET": EXPERT, "POST": EXPERT},
    "projects:download-species": {"GET": PLAYER},
}
