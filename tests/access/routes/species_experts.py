from annotator.species.labels import create_label
from annotator.species.models import Pile
from tests.access.table import EXPERT, Only

ROUTES = {
    "experts:name": {"GET": EXPERT},
    "experts:questionnaire": {"GET": EXPERT, "POST": EXPERT},
    "experts:labels": {"GET": EXPERT},
    "experts:add-label": {"POST": EXPERT},
    "experts:label": {"GET": EXPERT},
    "experts:name-label": {"POST": EXPERT},
    "experts:merge-label": {"POST": EXPERT},
    "experts:label-pictures": {"POST": EXPERT},
    "experts:api-sheets": {"POST": EXPERT},
    "experts:api-sheet": {"PUT": Only(EXPERT), "DELETE": Only(EXPERT)},
    "agreement:page": {"GET": EXPERT},
}


def populate(world):
    expert = world.users[EXPERT]
    world.arguments["sheet_id"] = world.project.sheets.create(expert=expert, pile=Pile.CLUSTERS).pk
    world.arguments.update({(name, "label_id"): create_label(world.project, expert).pk for name in ROUTES})
