import zipfile
from pathlib import Path
from typing import Any

from django.template.loader import render_to_string
from django.urls import reverse

from annotator.challenges.models import Challenge, Run
from annotator.challenges.publishing import PACK, SIDES, write_fish, write_ranked, write_species
from annotator.challenges.rules import Task
from annotator.challenges.runs import SCORE, discard_run, record_run, score_run
from annotator.core.challenges.faults import Refused
from annotator.core.errors import InputError
from annotator.core.progress import Progress, share
from annotator.jobs.models import Job
from annotator.jobs.registry import job_kind
from annotator.projects import storage


@job_kind(PACK)
def pack_downloads(job: Job, progress: Progress) -> dict[str, Any]:
    challenge = Challenge.objects.filter(pk=job.input["challenge"]).first()
    if challenge is None:
        raise InputError("This challenge has been deleted.")
    for n, side in enumerate(SIDES):
        with storage.scratch_folder() as scratch:
            folder, target = Path(scratch) / side, Path(scratch) / f"{side}.zip"
            with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                if challenge.task == Task.FISH:
                    step = share(progress, n / 2, (n + 1) / 2)
                    count = write_fish(challenge, side == "test", folder, archive, step)
                else:
                    count = write_ranked(challenge, side == "test", folder)
                write_species(challenge, folder)
                archive.writestr(
                    f"{side}/README.txt", render_to_string("challenges/readme.txt", {"challenge": challenge})
                )
                for path in sorted(path for path in folder.rglob("*") if path.is_file()):
                    archive.write(path, path.relative_to(scratch))
            challenge.sizes[side] = {"count": count, "bytes": target.stat().st_size}
            getattr(challenge, side).name = storage.keep(f"challenges/{challenge.pk}/{side}.zip", target)
    challenge.save(update_fields=[*SIDES, "sizes"])
    return {"url": reverse("challenges:manage", args=[challenge.pk])}


@job_kind(SCORE)
def check_and_score(job: Job, progress: Progress) -> dict[str, Any]:
    run = Run.objects.select_related("participant__challenge").get(pk=job.input["run"])
    if not run.attempt and not run.faults:
        try:
            score_run(run, progress)
            record_run(run)
        except Refused as refusal:
            Run.objects.filter(pk=run.pk).update(faults=refusal.lines)
            discard_run(run)
    return {"url": run.get_absolute_url()}
