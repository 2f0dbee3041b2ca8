"""All that an installation holds, read through the models and not through the code that backs it up."""

import hashlib
import io
import json
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from django.apps import apps
from django.conf import settings

from annotator.exchange.exporter import EXPORT_FORMATS, ExportOptions, export_project

NOT_DATA = ("contenttypes.", "auth.", "sessions.", "jobs.Pulse", "projects.Tally")


def _text(value):
    return bytes(value).hex() if isinstance(value, bytes | memoryview) else str(value)


def rows():
    return {
        model._meta.label: json.loads(
            json.dumps(list(model._base_manager.order_by("pk").values()), default=_text)
        )
        for model in apps.get_models(include_auto_created=True)
        if not model._meta.label.startswith(NOT_DATA) and not model._meta.proxy
    }


def _files_in(folder):
    return {str(path.relative_to(folder)): path for path in Path(folder).rglob("*") if path.is_file()}


def files():
    stored = _files_in(settings.MEDIA_ROOT)
    return {
        name: hashlib.sha256(path.read_bytes()).hexdigest()
        for name, path in stored.items()
        if not name.startswith("unfinished/")
    }


def _opened(name, content):
    """A zip's members have the time of writing, so they are compared one by one."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return {name: content.decode(errors="backslashreplace")}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {
            f"{name}/{each}": archive.read(each).decode(errors="backslashreplace")
            for each in archive.namelist()
        }


def exports(project, person, formats=tuple(EXPORT_FORMATS)):
    """The best ground truth and a release in each format, and a person's and the detector's work as CSV."""
    found = {}
    for name in formats:
        others = [{"source": "detector"}, {"source": person}] if name == "csv" else []
        for number, given in enumerate([{}, {"release": project.releases.first().pk}, *others]):
            with TemporaryDirectory() as folder:
                export_project(project, ExportOptions(name, **given), Path(folder))
                for file, path in _files_in(folder).items():
                    found |= _opened(f"{name}/{number}/{file}", path.read_bytes())
    return found


def only(exported, formats):
    return {name: text for name, text in exported.items() if name.split("/")[0] in formats}


def everything(project, person):
    return {"rows": rows(), "files": files(), "exports": exports(project, person)}
