from django import template
from django.utils import dateformat

from annotator.core.survey import timeline
from annotator.core.survey.dates import FileDate
from annotator.core.wording import format_count
from annotator.videos.models import Video

register = template.Library()


@register.filter
def clock(seconds: float) -> str:
    """Show seconds as m:ss, with hours in front when there are any."""
    return timeline.format_clock(seconds, decimals=0)


@register.filter
def footage_length(video: Video) -> str:
    return format_count(video.frame_count, "picture") if video.is_stills else clock(video.seconds)


@register.filter
def pace(rate: float) -> str:
    """Show a number of pictures a second, or for a time-lapse the time between two."""
    if rate >= 1:
        return f"{rate:.5g} a second"
    amount, unit = (1 / rate, "s") if 1 / rate < 120 else (1 / rate / 60, "min")
    return f"one every {amount:.4g} {unit}"


@register.filter
def filmed(date: FileDate | None) -> str:
    """Show a date by the local clock, which Django's own `date` filter would turn into UTC."""
    if date is None or date.when is None:
        return ""
    return dateformat.format(date.when, "j M Y, H:i" if date.has_time else "j M Y")


@register.filter
def by_camera(date: FileDate) -> str:
    """Show what the camera's own clock says."""
    return filmed(FileDate(date.camera_time))


@register.filter
def roughly(seconds: float) -> str:
    """Show a duration in whole seconds, whole minutes or hours, whichever suits its length."""
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:,.1f} h"
