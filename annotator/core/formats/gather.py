"""Finds the data sets that are made of many files, so that each is read as one."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple

from annotator.core.formats import coco, voc, yolo
from annotator.core.formats.datasets import FileKey, SourceTree, data_set_root, folder_of, index_files
from annotator.core.formats.interface import SourceFile

# What labelling tools leave beside a data set. It would be refused as an annotation file of no known format.
_TOOL_FILES = ("notes.json", "dataset_meta.json")

_Files = Mapping[str, SourceFile]


class _DataSet(NamedTuple):
    root: str  # its folder
    leader: str  # the path of the file that stands for it
    files: _Files  # by their paths within `root`
    own: list[str]  # those of them that its reader reads

    def path_of(self, inner: str) -> str:
        return f"{self.root}/{inner}" if self.root else inner


def gather_data_sets(tree: SourceTree, name: str) -> dict[PurePosixPath, SourceFile]:
    """The files of a folder called `name`, with one standing for each YOLO or VOC data set.

    That one has the data set's files `within`, and its folder's name as `home`.
    """
    files = index_files(tree)
    settings = yolo.find_settings(files)
    in_yolo = list(_find_yolo(files, settings))
    in_voc = list(_divide(files, voc.find_data_sets(files), voc.own_files))
    absorbed = {*coco.find_parts(files), *(settings if in_yolo else ())}
    for each in in_yolo + in_voc:
        absorbed.update(map(each.path_of, (*each.own, *_TOOL_FILES)))
    gathered = {path: source for path, source in tree.items() if str(path) not in absorbed}
    for each in in_yolo + [each for each in in_voc if not _was_converted(each, in_yolo)]:
        whole = not each.root and len(each.files) == len(tree)
        within = tree if whole else {PurePosixPath(path): source for path, source in each.files.items()}
        home = each.root.rpartition("/")[2] or name
        gathered[PurePosixPath(each.leader)] = replace(files[each.leader], within=within, home=home)
    return gathered


def _find_yolo(files: _Files, settings: list[str]) -> Iterator[_DataSet]:
    """A list of classes counts only where no data.yaml describes its folder."""
    leaders: dict[str, str] = {}
    for path in settings:
        if not yolo.is_class_list(path):
            leaders.setdefault(folder_of(path), path)
        elif not any(path.startswith(f"{root}/") or not root for root in leaders):
            leaders.setdefault(data_set_root(folder_of(path)), path)
    return _divide(files, leaders, yolo.own_files)


def _divide(
    files: _Files, leaders: Mapping[str, str], own_files: Callable[[_Files], list[str]]
) -> Iterator[_DataSet]:
    """Give each file to the innermost data set that it lies in. `leaders` is keyed by their folders."""

    @cache
    def root_of(folder: str) -> str | None:
        return folder if folder in leaders else root_of(folder_of(folder)) if folder else None

    members: dict[str, dict[str, SourceFile]] = defaultdict(dict)
    for path, source in files.items() if leaders else ():
        if (root := root_of(folder_of(path))) is not None:
            members[root][path[len(root) + bool(root) :]] = source
    for root, inside in members.items():
        if own := own_files(inside):
            yield _DataSet(root, leaders[root], inside, own)


def _was_converted(in_voc: _DataSet, in_yolo: list[_DataSet]) -> bool:
    """Whether all its pictures have YOLO labels too, so that reading both would double every fish."""
    labelled = {
        FileKey.from_path(path).stem for each in in_yolo if each.root == in_voc.root for path in each.own
    }
    return all(FileKey.from_path(path).stem in labelled for path in in_voc.own if voc.is_xml(path))
