from django import forms
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET, require_http_methods

from annotator.core.tables.deployments import read_deployments
from annotator.core.tables.moments import DAY_FIRST, MONTH_FIRST
from annotator.projects.access import get_project
from annotator.projects.models import Role
from annotator.projects.tables.pages import TableForm, TableKind, download, import_page
from annotator.videos.table import deployment_rows, plan_deployments


class DeploymentTableForm(TableForm):
    date_order = forms.ChoiceField(
        label="Order of dates",
        required=False,
        choices=[
            ("", "Tell from the file"),
            (DAY_FIRST, "Day first: 03/04/2024 is 3 April"),
            (MONTH_FIRST, "Month first: 03/04/2024 is 4 March"),
        ],
    )


DEPLOYMENTS = TableKind(
    noun="deployments",
    list_url="videos:deployments",
    download_url="videos:download-deployments",
    guide=[
        ("Deployment", "Or OpCode, Sample or Name. The rest are optional."),
        ("Site, Camera", "Any text."),
        ("Latitude, Longitude", "Such as -33.865, 33.865 S or 33° 51.9' S."),
        ("Depth", "In metres."),
        ("Date, Time", "In one column or two, by the camera's clock."),
        ("Period start, Period end", "The analysed period as h:mm:ss, or with (s) or (min) in the header."),
    ],
    read=read_deployments,
    plan=plan_deployments,
    form=DeploymentTableForm,
)


@require_http_methods(["GET", "POST"])
def import_table(request: HttpRequest, project_id: int) -> HttpResponse:
    return import_page(request, get_project(request.user, project_id, Role.ADMIN), DEPLOYMENTS)


@require_GET
def download_table(request: HttpRequest, project_id: int) -> HttpResponse:
    return download("deployments.csv", deployment_rows(get_project(request.user, project_id, Role.ANNOTATOR)))
