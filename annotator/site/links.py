from typing import Any

from django.http import HttpRequest

from annotator.projects.models import User
from annotator.projects.slots import panel
from annotator.site.deletion.access import deletions_of


@panel("site", "site/links.html", order=1)
def links(request: HttpRequest, user: User) -> dict[str, Any]:
    return {"is_site_admin": user.is_superuser, "has_deleted": deletions_of(user).exists()}
