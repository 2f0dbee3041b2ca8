"""What a version was made from, in words that outlive the rows they describe."""

from collections.abc import Iterator, Sequence
from typing import Any

from annotator.best.models import BestGroundTruth
from annotator.core.formats.notes import counted
from annotator.groundtruth.models import PLAYERS, GroundTruth

Input = dict[str, Any]


def inputs_of(versions: Sequence[BestGroundTruth]) -> list[list[Input]]:
    """Each version's ground truths, with their authors' names."""
    rows = GroundTruth.objects.filter(video__in=[best.video_id for best in versions]).select_related("author")
    authors = {row.pk: row.author_label for row in rows}
    return [
        [
            {
                **used,
                "label": authors.get(used["ground_truth"], PLAYERS if used.get("players") else "Somebody"),
            }
            for used in best.inputs
        ]
        for best in versions
    ]


def _whose(used: Input) -> str:
    return "The players' ground truth" if used.get("players") else f"{used['label']}'s ground truth"


def differences(old: BestGroundTruth, new: BestGroundTruth) -> Iterator[str]:
    """Say in sentences why two versions differ."""
    # The players' ground truth is a new row after every run.
    before, after = (
        {PLAYERS if used.get("players") else used["ground_truth"]: used for used in each}
        for each in inputs_of([old, new])
    )
    for key, used in after.items():
        whose, earlier = _whose(used), before.get(key)
        if earlier is None:
            yield f"{whose} was added{', as gold' if used['gold'] else ''}."
            continue
        if earlier["revision"] != used["revision"]:
            yield f"{whose} went from revision {earlier['revision']} to {used['revision']}."
        if earlier["gold"] != used["gold"]:
            yield f"{whose} {'became' if used['gold'] else 'is no longer'} gold."
    yield from (f"{_whose(used)} was left out." for key, used in before.items() if key not in after)
    for part, noun in (("rulings", "Experts' rulings"), ("gold", "Gold stretches")):
        had, has = (set(best.review.get(part, ())) for best in (old, new))
        counts = ((len(has - had), "new"), (len(had - has), "withdrawn"))
        if had != has:
            yield f"{noun}: {', '.join(f'{count:,} {word}' for count, word in counts if count)}."
    if old.review.get("species") != new.review.get("species"):
        yield "The species votes on its crops changed."
    for part, noun in (("history", "People's records on other videos"), ("ancestry", "Genera or families")):
        then_used, now_used = (best.priors.get(part, {}) for best in (old, new))
        # New work brings new people and names with it, so those are not reported as a change.
        same_work = old.inputs == new.inputs
        keys = then_used.keys() | now_used.keys() if same_work else then_used.keys() & now_used.keys()
        if any(then_used.get(key) != now_used.get(key) for key in keys):
            yield f"{noun} changed."
    if old.inputs == new.inputs and old.priors.get("window") != new.priors.get("window"):
        yield "The analysed period changed."
    if old.method != new.method:
        yield f"The method went from {old.method} to {new.method}."
    then, now = old.watched, new.watched
    for frames, word in ((now - then, "newly"), (then - now, "no longer")):
        if len(frames):
            yield f"{counted(len(frames), 'frame')} {word} surveyed."
