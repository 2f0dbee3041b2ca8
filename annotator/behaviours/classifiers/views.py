from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from annotator.behaviours import tasks
from annotator.behaviours.access import get_dataset
from annotator.behaviours.models import Dataset
from annotator.core.errors import InputError
from annotator.jobs.models import Job
from annotator.projects.access import user_of
from annotator.projects.models import User


@require_POST
def train(request: HttpRequest, dataset_id: int) -> HttpResponse:
    return redirect(_start(request, dataset_id, tasks.queue_training))


@require_POST
def detect(request: HttpRequest, dataset_id: int) -> HttpResponse:
    return redirect(f"{_start(request, dataset_id, tasks.queue_detection).get_absolute_url()}#events")


def _start(request: HttpRequest, dataset_id: int, queue: Callable[[Dataset, User], Job]) -> Dataset:
    dataset = get_dataset(request.user, dataset_id)
    try:
        queue(dataset, user_of(request))
    except InputError as error:
        messages.error(request, str(error))
    return dataset
