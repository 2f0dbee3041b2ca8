"""Crops as a zip, with a folder for each species and a table."""

import zipfile
from pathlib import Path, PurePosixPath

from annotator.common import storage
from annotator.core.formats.csvfile import write_table
from annotator.core.formats.interface import safe_name
from annotator.core.progress import Progress, no_progress
from annotator.projects.models import Project
from annotator.species import selectors

TABLE = "crops.csv"
HEADER = (
    *("file", "species", "label", "alternative", "confidence", "gold", "doubtful", "cluster", "fish"),
    *("source", "original", "deployment", "video", "frame", "x", "y", "w", "h"),
)


def crop_archive_name(project: Project) -> str:
    """The name in storage of the project's export. Only the latest export is kept."""
    return f"crops/{project.pk}/export.zip"


def export_crops(project: Project, progress: Progress = no_progress) -> int:
    """Store a zip of every crop except the bad images, and return how many it holds."""
    crops = selectors.project_crops(project).filter(bad=False).order_by("pk")
    crops = crops.select_related("label__taxon", "alternative__taxon", "video__deployment")
    total, rows = crops.count(), []
    with storage.scratch_folder() as folder:
        target = Path(folder) / "export.zip"
        with zipfile.ZipFile(target, "w") as archive:
            for done, crop in enumerate(crops.iterator(1000)):
                progress(done / max(total, done + 1), f"{done:,} of {total:,} crops")
                label, alternative, video = crop.label, crop.alternative, crop.video
                # A crop named "A or B" is not filed under A, because that would teach a classifier something
                # that nobody said.
                species = label.taxon.name if label and label.taxon and not alternative else None
                folder_name = species or (label.title if label and not alternative else "unidentified")
                stem = PurePosixPath(crop.name).stem if crop.batch_id else crop.name
                name = f"{safe_name(folder_name)}/{safe_name(stem[:100])}-{crop.pk}.jpg"
                with crop.image.open() as file:
                    archive.writestr(name, file.read())
                titles = [each.title if each else None for each in (label, alternative)]
                named = (species, *titles, crop.confidence if label else None)
                marks = (int(crop.gold), int(crop.doubtful), crop.cluster_id, crop.fish, crop.kind, crop.name)
                anchor = (video.deployment.name, video.name, crop.frame) if video else (None, None, None)
                rows.append((name, *named, *marks, *anchor, *(crop.box or [None] * 4)))
            write_table(Path(folder) / TABLE, HEADER, rows)
            archive.write(Path(folder) / TABLE, TABLE, zipfile.ZIP_DEFLATED)
        storage.store_file(crop_archive_name(project), target)
    return len(rows)
