"""The places where a person's name was copied into text that Shoalmark wrote."""

import json
import re
from typing import Any

from django.db.models import Model, Q, TextField
from django.db.models.functions import Cast

from annotator.best.releases.models import ReleasedVideo
from annotator.best.review.models import Dispute
from annotator.evaluation.models import Evaluation
from annotator.groundtruth.models import GroundTruth
from annotator.jobs.models import Job

PLACES: dict[type[Model], tuple[str, ...]] = {
    GroundTruth: ("name",),
    Dispute: ("people",),
    ReleasedVideo: ("inputs",),  # no part of a release's checksum
    Evaluation: ("title", "notes"),
    Job: ("title", "input", "result", "error"),
}
NAME_KEYS = ("author", "label", "source")


def rename(old: str, new: str) -> None:
    """A name may be an ordinary word, such as "fish", so it is replaced only where it stands for a person."""
    name, alone = re.escape(old), r"[\w@+-]"
    in_prose = re.compile(
        rf"(?:(?<=ork by )|(?<=fork of )|(?<=^person:)){name}(?!\.?{alone})"
        rf"|(?<![\w.@+-]){name}(?='s | had already )"
        rf"|(?<=-){name}(?=-\w+\.\w+$)",  # an export's file name
        re.IGNORECASE,
    )

    def scrubbed(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {each: scrubbed(inner, each) for each, inner in value.items()}
        if isinstance(value, list):
            return [scrubbed(inner, key) for inner in value]
        if not isinstance(value, str):
            return value
        return new if key in NAME_KEYS and value.lower() == old.lower() else in_prose.sub(new, value)

    # SQLite keeps JSON with its non-ASCII letters escaped.
    mentions = Q(text__icontains=old) | Q(text__icontains=json.dumps(old)[1:-1])
    for model, fields in PLACES.items():
        for field in fields:
            rows = model._base_manager.alias(text=Cast(field, TextField())).filter(mentions)
            for pk, value in list(rows.values_list("pk", field)):
                model._base_manager.filter(pk=pk).update(**{field: scrubbed(value)})
