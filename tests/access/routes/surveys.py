from tests.access.table import ADMIN, EXPERT

ROUTES = {
    "surveys:table": {"GET": EXPERT},
    "surveys:plots": {"GET": EXPERT},
    "surveys:deployment": {"GET": EXPERT},
    "surveys:video": {"GET": EXPERT},
    "surveys:period": {"GET": ADMIN, "POST": ADMIN},
    "surveys:publish": {"GET": ADMIN, "POST": ADMIN},
}
