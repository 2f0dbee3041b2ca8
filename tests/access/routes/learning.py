from annotator.learning import store
from tests.access.table import ADMIN
from tests.learning.shoal import write_blank_model

ROUTES = {
    "learning:list": {"GET": ADMIN},
    "learning:train": {"POST": ADMIN},
    "learning:stop": {"POST": ADMIN},
    "learning:upload": {"POST": ADMIN},
    "learning:preannotate": {"POST": ADMIN},
    "learning:demote": {"POST": ADMIN},
    "learning:detail": {"GET": ADMIN},
    "learning:labels": {"GET": ADMIN, "POST": ADMIN},
    "learning:learned-from": {"GET": ADMIN, "POST": ADMIN},
    "learning:download": {"GET": ADMIN},
    "learning:promote": {"POST": ADMIN},
    "learning:score": {"POST": ADMIN},
    "learning:delete": {"POST": ADMIN},
}


def populate(world):
    model = store.add_model(world.project, write_blank_model(world.folder / "blank"), origin="For the walk")
    world.arguments.update({(name, "model_id"): model.pk for name in ROUTES})
