from tests.access.table import ADMIN, EXPERT

ROUTES = {
    "clicks:heatmap": {"GET": EXPERT},
    "clicks:consolidate": {"POST": EXPERT},
    "clicks:method": {"POST": ADMIN},
    "clicks:api-clicks": {"GET": EXPERT},
}
