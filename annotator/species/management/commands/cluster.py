import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from annotator.common.commands import ShoalmarkCommand
from annotator.core.appearance import available_embedder, organise
from annotator.core.appearance.embedding import embed_files, list_image_files
from annotator.core.errors import InputError
from annotator.core.formats.csvfile import write_table
from annotator.core.pictures import PICTURE_FORMATS, PICTURE_SUFFIXES
from annotator.core.wording import format_count


class Command(ShoalmarkCommand):
    help = "Group a folder's images of fish by their appearance, and write image,cluster."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, metavar="FOLDER", help="its subfolders are read too")
        parser.add_argument("--out", required=True, type=Path, metavar="FILE")
        parser.add_argument(
            "--clusters", type=int, metavar="N", help="by default 17 for 100 images, and 288 for 10,000"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        folder, out, wanted = options["folder"], options["out"], options["clusters"]
        if wanted is not None and wanted < 1:
            raise InputError("--clusters must be 1 or more")
        images, others = list_image_files(folder)
        if not images:
            raise InputError(
                f"{folder}: there are no images in it. These are read: {', '.join(PICTURE_FORMATS)}"
            )
        _check_writable(out)

        embedder, notice = available_embedder(settings.CROP_MODEL)
        with self.progress("Reading images") as progress:
            embedded = embed_files(images, embedder, progress)
            if not embedded.paths:
                raise InputError(f"{images[0]}: {embedded.unreadable[images[0]]}. No image could be read.")
        if notice:
            self._warn(notice)
        for path, cause in embedded.unreadable.items():
            self._warn(f"{_relative_name(path, folder)} was left out: {cause}.")
        if others:
            first = _relative_name(others[0], folder)
            self._warn(f"Passed over {format_count(len(others), 'file')} of other kinds, such as {first}.")

        with self.progress("Clustering") as progress:
            cluster = organise(embedded.features, wanted, progress).cluster.tolist()
        names = (_relative_name(path, folder) for path in embedded.paths)
        write_table(out, ("image", "cluster"), zip(names, cluster, strict=True))
        cluster_count = max(cluster) + 1
        if wanted and cluster_count < wanted:
            self._warn(f"There are too few different images for {wanted:,} clusters.")
        self.stdout.write(
            f"Wrote {format_count(len(cluster), 'image')} in {format_count(cluster_count, 'cluster')} "
            f"to {out}, compared by {embedder.name}."
        )

    def _warn(self, text: str) -> None:
        self.stderr.write(f"Warning: {text}", style_func=str)


def _check_writable(out: Path) -> None:
    """Refuse a bad output path before the work starts, because the work can take an hour."""
    if out.suffix.lower() in PICTURE_SUFFIXES:
        raise InputError(f"{out}: --out names the CSV file to write, and not an image")
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if nearest.is_dir() == (nearest == out) or not os.access(nearest, os.W_OK):
        raise InputError(f"{out}: a file cannot be written there")


def _relative_name(path: Path, folder: Path) -> str:
    """The path within the folder. Bytes that are not UTF-8, as old archives leave in names, are escaped."""
    return os.fsencode(path.relative_to(folder).as_posix()).decode(errors="backslashreplace")
