from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html

from annotator.projects.access import role_in_project
from annotator.projects.models import Role

register = template.Library()


@register.simple_tag(takes_context=True)
def species_tab(context: Any, label: str, url_name: str, role: str = "annotator") -> str:
    """A tab's link, shown to `role` and above.

    It is marked as current on its own page, and on any page whose `tab` equals its label.
    """
    request, project = context["request"], context["project"]
    if (role_in_project(request.user, project.pk) or 0) < Role[role.upper()]:
        return ""
    url = reverse(url_name, args=[project.pk])
    if request.path == url or context.get("tab") == label:
        return format_html('<a href="{}" aria-current="page">{}</a>', url, label)
    return format_html('<a href="{}">{}</a>', url, label)
