from tests.access.table import ANYONE

ROUTES = {
    "site:health": {"GET": ANYONE},
    "site:api-docs": {"GET": ANYONE},
    "site:schema": {"GET": ANYONE},
}
