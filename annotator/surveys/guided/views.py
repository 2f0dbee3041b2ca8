from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from annotator.best.access import REVIEW_ROLE
from annotator.core.annotation import Coverage
from annotator.core.survey.samples import SurveySample
from annotator.core.survey.timeline import PlacedFile, format_clock
from annotator.groundtruth.selectors import frames_done_in_tasks
from annotator.projects.access import get_project, require_role, signed_in_user
from annotator.projects.models import Project, User
from annotator.surveys.addresses import guided_url, sample_url
from annotator.surveys.checking.views import sample_screen_props
from annotator.surveys.guided.selectors import ROLE, get_guided_count
from annotator.surveys.selectors import fill_samples, guided_work
from annotator.surveys.tallies import lay_out_samples
from annotator.videos.models import VideoState
from annotator.work.models import Task
from annotator.work.selectors import tasks_under_way

ROWS_PER_PAGE = 50


def _samples_with_footage(project: Project) -> list[SurveySample]:
    ready = set(project.videos.filter(state=VideoState.READY).values_list("pk", flat=True))
    samples = (
        each for each in lay_out_samples(project) if any(p.placed.file.id in ready for p in each.parts)
    )
    return fill_samples(list(samples), {}, {}, guided_work(project))


def _left_to_tasks(user: User, samples: list[SurveySample]) -> list[bool]:
    """For each sample, whether the person has a task under way on it, or has done all of it in tasks."""
    held = set(tasks_under_way(user).values_list("stretch__video", flat=True))
    lengths = dict(
        Task.objects.filter(user=user).values_list("stretch__video", "stretch__video__frame_count")
    )
    done = frames_done_in_tasks(lengths)

    def is_done(placed: PlacedFile) -> bool:
        video = placed.file.id
        frames = Coverage.of(placed.window.clip([(0, lengths.get(video, 0))]))
        return video in lengths and not frames - done[video, user.pk]

    files = ([part.placed for part in each.parts if not part.placed.is_outside] for each in samples)
    return [any(f.file.id in held for f in each) or all(map(is_done, each)) for each in files]


def _next_url(user: User, samples: list[SurveySample], after: str = "") -> str | None:
    """The first open sample that nobody has finished, going round from the one whose address is `after`."""
    urls = [
        guided_url(each)
        for each, in_tasks in zip(samples, _left_to_tasks(user, samples), strict=True)
        if not (each.finished_guided or in_tasks) or after == guided_url(each)
    ]
    place = urls.index(after) if after in urls else -1
    return next((url for url in urls[place + 1 :] + urls if url != after), None)


def _row(sample: SurveySample, person: int) -> dict[str, Any]:
    counters = [each.person for _, each in sample.guided_frames]
    return {
        **{"sample": sample, "url": guided_url(sample), "length": format_clock(sample.seconds, 0)},
        **{"own_frames": counters.count(person), "is_finished": person in sample.finished_guided},
        "others_finished": len(sample.finished_guided - {person}),
        "others_started": len(set(counters) - sample.finished_guided - {person}),
    }


@require_safe
def samples_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    samples = _samples_with_footage(project)
    page = Paginator(samples, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        **{"project": project, "page": page, "next_url": _next_url(signed_in_user(request), samples)},
        "rows": [_row(each, signed_in_user(request).pk) for each in page],
        "finished": sum(bool(each.finished_guided) for each in samples),
    }
    return render(request, "surveys/guided_list.html", context)


@require_safe
def count_page(request: HttpRequest, deployment_id: int) -> HttpResponse:
    """`?at=VIDEO-FRAME` opens on that frame, if it has been answered."""
    count = get_guided_count(signed_in_user(request), deployment_id, request.GET)
    project, sample = count.project, count.sample
    sees_results = require_role(count.user, project.pk, ROLE) >= REVIEW_ROLE
    props = sample_screen_props(count.user, project, sample) | {
        "backUrl": reverse("surveys:guided-list", args=[project.pk]),
        "nextUrl": _next_url(count.user, _samples_with_footage(project), after=guided_url(sample)),
        "resultsUrl": sample_url(sample) if sees_results else None,
        "speciesUrl": reverse("projects:species", args=[project.pk]),
    }
    return render(request, "surveys/guided.html", {"props": props})
