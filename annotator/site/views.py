from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET
from drf_spectacular.views import SpectacularSwaggerSplitView

from annotator.projects import policy


class ApiPage(SpectacularSwaggerSplitView):
    url_name, template_name = "site:schema", "site/api.html"

    @property
    def default_response_headers(self) -> dict[str, str]:
        """Swagger UI styles its own elements inline. Scripts stay as strict as on every other page."""
        loosened = f"{policy.POLICY}; style-src 'self' 'unsafe-inline'"
        return {**super().default_response_headers, policy.HEADER: loosened}


@login_not_required
@require_GET
def health(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok", content_type="text/plain")
