from typing import Any

from django.http import HttpRequest

from annotator.behaviours import classifiers, tasks
from annotator.behaviours.events import detected_events
from annotator.behaviours.models import Dataset, EventState
from annotator.common.pages import panel
from annotator.core.behaviour.evaluation import BehaviourScore
from annotator.jobs.services import latest_job

DETECTION_METHODS = {
    "rule": "Rule alone",
    "hmm": "HMM alone",
    "both": "Rule and HMM",
    "nothing": "Detecting nothing",
}
FEW_SAMPLES = 10  # with fewer test samples of a kind, one of them moves a rate by more than ten points


@panel("dataset", "classifiers/panel.html", order=10)
def classifier_panel(request: HttpRequest, dataset: Dataset) -> dict[str, Any]:
    training, detection = (
        latest_job(kind, tasks.classifier_job_key(dataset)) for kind in (tasks.TRAIN, tasks.DETECT)
    )
    context: dict[str, Any] = {
        "dataset": dataset,
        "shortfall": classifiers.describe_shortfall(dataset),
        "training": training,
        "detection": detection,
        "busy": any(job and job.active for job in (training, detection)),
    }
    if classifier := classifiers.find_classifier(dataset):
        outcomes = {name: BehaviourScore(**classifier.outcomes[name]) for name in DETECTION_METHODS}
        both, test = outcomes["both"], classifier.counts["test"]
        events = detected_events(dataset.project).filter(label__iexact=dataset.label)
        context |= {
            "classifier": classifier,
            "stale": classifier.fingerprint != classifiers.dataset_fingerprint(dataset),
            "rows": [(DETECTION_METHODS[name], outcome) for name, outcome in outcomes.items()],
            "both": both,
            "few": min(test["accepted"], test["discarded"]) < FEW_SAMPLES,
            "no_better_than_chance": both.detection_rate <= both.false_alarms / test["discarded"],
            "has_events": events.exists(),
            "waiting": events.filter(state=EventState.PROPOSED).count(),
            "review_url": tasks.review_url(dataset),
        }
    return context
