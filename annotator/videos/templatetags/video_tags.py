from django import template

from annotator.core.survey import timeline

register = template.Library()


@register.filter
def clock(seconds: float) -> str:
    """Show seconds as m:ss, with hours in front when there are any."""
    return timeline.format_clock(seconds, decimals=0)


@register.filter
def roughly(seconds: float) -> str:
    """Show a duration in whole seconds, whole minutes or hours, whichever suits its length."""
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:,.1f} h"
