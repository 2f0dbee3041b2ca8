"""Removing a hidden project for good, in short batches, with its files."""

import shutil
from collections import defaultdict
from graphlib import TopologicalSorter

from django.core.files.storage import default_storage
from django.db.models import CASCADE, SET_NULL, FileField, Model

from annotator.behaviours.exporting import archive_name
from annotator.core.progress import Progress, silent
from annotator.evaluation import services as evaluation
from annotator.exchange import keeping
from annotator.jobs.models import Job
from annotator.jobs.registry import job_kind
from annotator.projects import storage
from annotator.projects.models import Project
from annotator.site.deletion.moving import links_to
from annotator.site.models import Deletion
from annotator.videos.files import work_folder
from annotator.videos.uploads import discard

JOB_KIND = "site.purge"
BATCH = 900


@job_kind(JOB_KIND)
def run(job: Job, progress: Progress) -> None:
    if deletion := Deletion.objects.filter(job=job).first():
        _purge(deletion, progress)


def _purge(deletion: Deletion, progress: Progress) -> None:
    if not Deletion.objects.filter(pk=deletion.pk).update(purging=True):
        return  # restored at the last moment
    for inner in Deletion.objects.filter(home=deletion.holder):
        _purge(inner, silent)
    project = deletion.holder
    _delete_loose_files(project)
    steps = _steps()
    for done, (model, path) in enumerate(steps):
        rows = model._base_manager.filter(**{path: project}).order_by()
        files = [field.name for field in model._meta.fields if isinstance(field, FileField)]
        while some := list(rows.values_list("pk", *files)[:BATCH]):
            progress(done / len(steps))
            # Files first: after a crash, their rows still say what is left to do.
            for name in filter(None, (name for _, *names in some for name in names)):
                default_storage.delete(name)
            model._base_manager.filter(pk__in=[pk for pk, *_ in some]).delete()
    project.delete()


def _steps() -> list[tuple[type[Model], str]]:
    """Every way in which a table belongs to a project, each after the tables that point at it."""
    paths: defaultdict[type[Model], list[str]] = defaultdict(list)

    def walk(model: type[Model], above: tuple[str, ...]) -> None:
        for link in links_to(model):
            if link.remote_field.on_delete is CASCADE and not link.null and link.model is not Deletion:
                paths[link.model].append("__".join((link.name, *above)))
                walk(link.model, (link.name, *above))

    walk(Project, ())
    holding = {
        model: {link.model for link in links_to(model) if link.remote_field.on_delete is not SET_NULL}
        - {model}
        for model in paths
    }
    return [(model, path) for model in TopologicalSorter(holding).static_order() for path in paths[model]]


def _delete_loose_files(project: Project) -> None:
    """Those that no file field names."""
    for upload in project.uploads.all():
        discard(upload)
    for video in project.videos.iterator():
        shutil.rmtree(work_folder(video), ignore_errors=True)
        storage.delete_folder(f"videos/{video.pk}")
    for dataset in project.behaviour_datasets.all():
        default_storage.delete(archive_name(dataset))
    for job in project.jobs.filter(kind=evaluation.JOB_KIND):
        for _, name in job.input["files"]:
            default_storage.delete(name)
    exchanges = project.jobs.filter(kind__startswith="exchange.", input__has_key="folder")
    folders = [
        *(f"{keeping.ROOT}/{job.input['folder']}" for job in exchanges),
        f"crops/{project.pk}",
        *(f"crop-uploads/{batch.pk}" for batch in project.crop_batches.all()),
        *(f"challenges/{challenge.pk}" for challenge in project.challenges.all()),
    ]
    for folder in folders:
        storage.delete_folder(folder)
