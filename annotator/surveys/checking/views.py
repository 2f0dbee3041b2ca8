from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from annotator.core.attributes import AttributeRole
from annotator.core.survey.samples import SurveySample
from annotator.projects.access import signed_in_user
from annotator.projects.attributes import attribute_props
from annotator.projects.models import Project, User
from annotator.projects.taxa import taxon_props
from annotator.surveys.addresses import sample_query, sample_url
from annotator.surveys.checking.frames import get_sample_to_check


def sample_screen_props(user: User, project: Project, sample: SurveySample) -> dict[str, Any]:
    """What each screen needs on which a sample's fish are corrected."""
    stages = (
        each["choices"] for each in attribute_props(project.pk) if each["role"] == AttributeRole.LIFE_STAGE
    )
    return {
        "name": sample.name,
        "userId": user.pk,
        "deployment": sample.place.id,
        "query": {name: str(value) for name, value in sample_query(sample).items()},
        "taxa": taxon_props(project),
        "stages": next(stages, []),
    }


@require_safe
def check_page(request: HttpRequest, deployment_id: int) -> HttpResponse:
    """`?at=VIDEO-FRAME-TAXON` opens there. The three are ids, and unidentified fish are taxon 0."""
    project, sample = get_sample_to_check(request.user, deployment_id, request.GET)
    props = sample_screen_props(signed_in_user(request), project, sample) | {"backUrl": sample_url(sample)}
    return render(request, "surveys/check.html", {"props": props})
