from pathlib import Path

from django.core.files.uploadedfile import UploadedFile
from django.urls import reverse

from annotator.exchange.options import ImportOptions
from annotator.exchange.services import PREVIEW_JOB, queue_import
from annotator.exchange.waiting_marks import place_waiting_marks
from annotator.projects.models import Project, User
from annotator.videos.signals import DataSetChoice, data_set_arrived, footage_arrived

footage_arrived.connect(place_waiting_marks)


@data_set_arrived.connect
def preview_data_set(project: Project, user: User, name: str, path: Path, choice: DataSetChoice) -> str:
    options = ImportOptions(
        video=choice.name, deployment=choice.deployment, kind=choice.kind, rate=choice.rate
    )
    with path.open("rb") as file:
        upload = UploadedFile(file, name, size=path.stat().st_size)
        job = queue_import(project, user, [upload], options, kind=PREVIEW_JOB)
    return reverse("exchange:job", args=[job.pk])
