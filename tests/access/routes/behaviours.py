from dataclasses import asdict

from annotator.core.behaviour.rules import Rule, RuleKind
from tests.access.table import EXPERT

ROUTES = {
    "behaviours:home": {"GET": EXPERT},
    "behaviours:new": {"GET": EXPERT},
    "behaviours:presets": {"GET": EXPERT, "POST": EXPERT},
    "behaviours:dataset": {"GET": EXPERT},
    "behaviours:reopen": {"GET": EXPERT},
    "behaviours:delete": {"POST": EXPERT},
    "behaviours:export": {"POST": EXPERT},
    "behaviours:download": {"GET": EXPERT},
    "behaviours:api-count": {"POST": EXPERT},
    "behaviours:api-matches": {"POST": EXPERT},
    "behaviours:api-datasets": {"POST": EXPERT},
    "behaviours:api-presets": {"GET": EXPERT, "POST": EXPERT, "PUT": EXPERT},
    "behaviours:api-dataset": {"GET": EXPERT, "PUT": EXPERT},
    "behaviours:api-excerpts": {"GET": EXPERT},
}


def populate(world):
    dataset = world.project.behaviour_datasets.create(label="Pairing", rule=asdict(Rule(RuleKind.PAIR)))
    world.arguments["dataset_id"] = dataset.pk
