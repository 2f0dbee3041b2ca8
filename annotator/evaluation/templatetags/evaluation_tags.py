from django import template

register = template.Library()


@register.filter
def score(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"
