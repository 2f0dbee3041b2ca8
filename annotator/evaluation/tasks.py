from typing import Any

from annotator.core.errors import InputError
from annotator.core.progress import Progress
from annotator.evaluation.models import Evaluation
from annotator.evaluation.services import (
    EVALUATION_JOB,
    EvaluationOptions,
    delete_run_files,
    score_evaluation,
)
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind


@job_kind(EVALUATION_JOB)
def run_evaluation(job: Job, progress: Progress) -> dict[str, Any]:
    evaluation = Evaluation.objects.filter(job=job).first()
    if evaluation is None:
        raise InputError("This evaluation was deleted.")
    if evaluation.scores is None:
        score_evaluation(evaluation, EvaluationOptions(**job.input["options"]), progress)
    delete_run_files(job)
    return {"summary": f"F1 {(evaluation.scores or {})['f1']:.3f}", "url": evaluation.get_absolute_url()}
