from tests.access.table import EXPERT

ROUTES = {"classifiers:train": {"POST": EXPERT}, "classifiers:detect": {"POST": EXPERT}}
