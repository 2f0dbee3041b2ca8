from typing import Any

from django.http import HttpRequest

from annotator.behaviours import tasks
from annotator.behaviours.classifiers import selectors
from annotator.behaviours.events.models import EventState
from annotator.behaviours.events.selectors import detections
from annotator.behaviours.models import Dataset
from annotator.core.behaviour.costs import Outcome
from annotator.jobs.services import latest_job
from annotator.projects.slots import panel

WAYS = {"rule": "Rule alone", "hmm": "HMM alone", "both": "Rule and HMM", "nothing": "Detecting nothing"}
FEW = 10  # with fewer test samples of a kind, one of them moves a rate by more than ten points


@panel("dataset", "classifiers/panel.html", order=10)
def classifier_panel(request: HttpRequest, dataset: Dataset) -> dict[str, Any]:
    training, detection = (latest_job(kind, tasks.key_of(dataset)) for kind in (tasks.TRAIN, tasks.DETECT))
    context: dict[str, Any] = {
        "dataset": dataset,
        "shortfall": selectors.shortfall(dataset),
        "training": training,
        "detection": detection,
        "busy": any(job and job.active for job in (training, detection)),
    }
    if classifier := selectors.classifier_of(dataset):
        outcomes = {name: Outcome(**classifier.outcomes[name]) for name in WAYS}
        both, test = outcomes["both"], classifier.counts["test"]
        events = detections(dataset.project).filter(label__iexact=dataset.label)
        context |= {
            "classifier": classifier,
            "stale": classifier.fingerprint != selectors.fingerprint(dataset),
            "rows": [(WAYS[name], outcome) for name, outcome in outcomes.items()],
            "both": both,
            "few": min(test["accepted"], test["discarded"]) < FEW,
            "no_better_than_chance": both.detection_rate <= both.false_alarms / test["discarded"],
            "has_events": events.exists(),
            "waiting": events.filter(state=EventState.PROPOSED).count(),
            "review_url": tasks.review_url(dataset),
        }
    return context
