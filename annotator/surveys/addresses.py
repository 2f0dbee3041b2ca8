"""Where a sample's pages are."""

from django.urls import reverse

from annotator.core.survey.samples import SurveySample


def _period_query(sample: SurveySample) -> dict[str, int | None]:
    return {"period": sample.period.id} if sample.place.several_periods else {}


def sample_url(sample: SurveySample) -> str:
    page = ("video", sample.parts[0].placed.file.id) if sample.is_video else ("deployment", sample.place.id)
    return reverse(f"surveys:{page[0]}", args=[page[1]], query=_period_query(sample))


def sample_query(sample: SurveySample) -> dict[str, int | None]:
    """What tells a sample from the others of its deployment."""
    return _period_query(sample) | ({"video": sample.parts[0].placed.file.id} if sample.is_video else {})


def check_url(sample: SurveySample, at: str = "") -> str:
    """The checking screen, on the first frame that needs checking unless `at` names one."""
    query = {**sample_query(sample), "at": at} if at else sample_query(sample)
    return reverse("surveys:check", args=[sample.place.id], query=query)


def guided_url(sample: SurveySample) -> str:
    return reverse("surveys:guided", args=[sample.place.id], query=sample_query(sample))
