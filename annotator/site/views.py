from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularSwaggerSplitView
from rest_framework.request import Request
from rest_framework.views import APIView

from annotator.projects import policy
from annotator.projects.screening import refuse_length


class ApiPage(SpectacularSwaggerSplitView):
    url_name, template_name = "site:schema", "site/api.html"

    @property
    def default_response_headers(self) -> dict[str, str]:
        """Swagger UI styles its own elements inline. Scripts stay as strict as on every other page."""
        loosened = f"{policy.POLICY}; style-src 'self' 'unsafe-inline'"
        return {**super().default_response_headers, policy.HEADER: loosened}


class UploadAllowanceView(APIView):
    @extend_schema(exclude=True)
    def get(self, request: Request) -> HttpResponse:
        """A proxy asks this before it passes on a large body, which the web server would store whole."""
        return refuse_length(request, request.headers.get("X-Upload-Length", "0")) or HttpResponse(status=204)


@login_not_required
@require_GET
def health(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok", content_type="text/plain")
