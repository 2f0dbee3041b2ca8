import zipfile
from pathlib import Path
from typing import Any

from django.template.loader import render_to_string
from django.urls import reverse

from annotator.challenges.models import Challenge, ChallengeTask, Run
from annotator.challenges.runs import SCORE_JOB, delete_run_files, record_run, score_run
from annotator.challenges.services import (
    PACK_JOB,
    SIDES,
    write_fish_download,
    write_ranked_download,
    write_species_list,
)
from annotator.common import storage
from annotator.core.challenges.faults import FileRefused
from annotator.core.errors import InputError
from annotator.core.progress import Progress, sub_progress
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind


@job_kind(PACK_JOB)
def pack_downloads(job: Job, progress: Progress) -> dict[str, Any]:
    challenge = Challenge.objects.filter(pk=job.input["challenge"]).first()
    if challenge is None:
        raise InputError("This challenge has been deleted.")
    for n, side in enumerate(SIDES):
        with storage.scratch_folder() as scratch:
            folder, target = Path(scratch) / side, Path(scratch) / f"{side}.zip"
            with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                if challenge.task == ChallengeTask.FISH:
                    step = sub_progress(progress, n / 2, (n + 1) / 2)
                    count = write_fish_download(challenge, side == "test", folder, archive, step)
                else:
                    count = write_ranked_download(challenge, side == "test", folder)
                write_species_list(challenge, folder)
                archive.writestr(
                    f"{side}/README.txt", render_to_string("challenges/readme.txt", {"challenge": challenge})
                )
                for path in sorted(path for path in folder.rglob("*") if path.is_file()):
                    archive.write(path, path.relative_to(scratch))
            challenge.sizes[side] = {"count": count, "bytes": target.stat().st_size}
            getattr(challenge, side).name = storage.store_file(
                f"challenges/{challenge.pk}/{side}.zip", target
            )
    challenge.save(update_fields=[*SIDES, "sizes"])
    return {"url": reverse("challenges:manage", args=[challenge.pk])}


@job_kind(SCORE_JOB)
def check_and_score(job: Job, progress: Progress) -> dict[str, Any]:
    run = Run.objects.select_related("participant__challenge").get(pk=job.input["run"])
    if not run.attempt and not run.faults:
        try:
            score_run(run, progress)
            record_run(run)
        except FileRefused as refusal:
            Run.objects.filter(pk=run.pk).update(faults=refusal.lines)
            delete_run_files(run)
    return {"url": run.get_absolute_url()}
