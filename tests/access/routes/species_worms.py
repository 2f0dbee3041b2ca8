from tests.access.table import ADMIN

ROUTES = {"worms:review": {"GET": ADMIN, "POST": ADMIN}, "worms:start": {"POST": ADMIN}}
