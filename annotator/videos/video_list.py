"""The list of a project's videos: which match, in what order, and the page that shows them."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_GET

from annotator.core.annotation import Coverage
from annotator.core.camera_files import natural_key
from annotator.core.stills import FootageKind
from annotator.core.survey.dates import FileDate
from annotator.core.survey.maxn import WHOLE_VIDEO
from annotator.jobs.models import UNFINISHED, Job, JobState
from annotator.projects.access import get_project, require_role, signed_in_user
from annotator.projects.models import Project, Role, User
from annotator.videos.adding_pictures import ADD_PICTURES_JOB
from annotator.videos.figures import FiguresRequest, VideoFigures
from annotator.videos.folders import ADD_FOLDER_JOB
from annotator.videos.models import Deployment, Video, VideoState
from annotator.videos.selectors import search_videos, video_dates, with_ingest_jobs
from annotator.videos.signals import figures_wanted
from annotator.videos.windows import analysed_windows

CARDS_PER_PAGE = 24
TABLE_ROWS_PER_PAGE = 100
ADDING_JOBS_SHOWN = 5
MAX_COLUMN_VALUES = 100  # a column with more is free text, and is not offered as a filter
COLUMN = "column:"  # in front of a deployment column's name, as a way to sort

FIGURE_FILTERS: dict[str, dict[str, tuple[str, Callable[[VideoFigures], bool]]]] = {
    "fish": {
        "some": ("Fish found", lambda figures: bool(figures.fish)),
        "none": ("No fish found", lambda figures: figures.fish == 0),
        "unknown": ("Fish not known yet", lambda figures: figures.fish is None),
    },
    "work": {
        "waiting": ("Not started", lambda figures: figures.work == "waiting"),
        "started": ("Under way", lambda figures: figures.work == "started"),
        "finished": ("Finished", lambda figures: figures.work == "finished"),
    },
    "disputes": {
        "open": ("Open disputes", lambda figures: bool(figures.disputes)),
        "none": ("No open disputes", lambda figures: not (figures.disputes or figures.is_blind)),
    },
}
SORTS = {
    "": "By deployment",
    "name": "By name",
    "-name": "By name, backwards",
    "date": "Oldest first",
    "-date": "Newest first",
    "-fish": "Most fish first",
    "fish": "Fewest fish first",
    "-work": "Most work done first",
    "work": "Least work done first",
    "-disputes": "Most open disputes first",
    "disputes": "Fewest open disputes first",
}


class VideoKey(NamedTuple):
    """As much of a video as it takes to filter and sort it."""

    id: int
    name: str
    deployment: int
    is_counted: bool
    camera: int
    offset: float
    frame_count: int
    kind: str


class VideoRow(NamedTuple):
    video: Video
    job: Job | None
    figures: VideoFigures
    date: FileDate
    camera: str  # its name, if the deployment has several
    columns: list[str]  # its deployment's values in the columns that the list is filtered or sorted by


class VideoListing:
    """A project's videos as a user asks for them in the list's query string.

    A value that is no longer offered, such as a removed deployment, matches nothing.
    """

    def __init__(self, project: Project, user: User, query: QueryDict) -> None:
        self.project, self.user, self.query = project, user, query
        self.role = require_role(user, project.pk, Role.ANNOTATOR)
        self.deployments = {each.pk: each for each in project.deployments.all()}
        self.sort = query.get("sort", "")
        self.column_filters = [_parse_column_filter(text) for text in query.getlist("where") if text]
        self._figure_filters = {name: query[name] for name in FIGURE_FILTERS if query.get(name)}
        self._uses_figures = bool(self._figure_filters) or self.sort.lstrip("-") in FIGURE_FILTERS

    @property
    def is_filtered(self) -> bool:
        return bool(self.column_filters or self._figure_filters) or any(
            self.query.get(name) for name in ("q", "state", "deployment")
        )

    @cached_property
    def matches(self) -> list[VideoKey]:
        homes = {pk for pk, each in self.deployments.items() if self._is_wanted(each)}
        keys = [key for key in self._searched if key.deployment in homes]
        for name, value in self._figure_filters.items():
            _, is_kept = FIGURE_FILTERS[name].get(str(value), ("", lambda _: False))
            keys = [key for key in keys if is_kept(self._all_figures[key.id])]
        return self._sorted(keys)

    @cached_property
    def _searched(self) -> list[VideoKey]:
        camera = "recording__camera"
        fields = ("pk", "name", "deployment", f"{camera}__counted", camera, "offset", "frame_count", "kind")
        return [VideoKey(*values) for values in self._search().values_list(*fields)]

    def _search(self) -> QuerySet[Video]:
        videos = search_videos(self.project, self.query.get("q", "")).order_by()
        if state := self.query.get("state"):
            return videos.filter(state=state) if state in VideoState.values else videos.none()
        return videos

    def _is_wanted(self, deployment: Deployment) -> bool:
        return self.query.get("deployment", "") in ("", str(deployment.pk)) and all(
            deployment.columns.get(name, "") == value for name, value in self.column_filters
        )

    def _sorted(self, keys: list[VideoKey]) -> list[VideoKey]:
        """Ties stay in order of filming, and videos with nothing to sort by come last in either direction."""
        homes = {pk: natural_key(each.name) for pk, each in self.deployments.items()}
        keys = sorted(
            keys,
            key=lambda key: (
                *(homes[key.deployment], key.deployment, not key.is_counted, key.camera),
                *(key.offset, natural_key(key.name), key.id),
            ),
        )
        values = {key.id: self._sort_value(key) for key in keys}
        known = [key for key in keys if values[key.id] is not None]
        known.sort(key=lambda key: values[key.id], reverse=self.sort.startswith("-"))
        return known + [key for key in keys if values[key.id] is None]

    def _sort_value(self, key: VideoKey) -> Any:
        match self.sort.lstrip("-"):
            case "name":
                return natural_key(key.name)
            case "date":
                return self._dates[key.id].when
            case "fish":
                return self._all_figures[key.id].fish
            case "disputes":
                return self._all_figures[key.id].disputes
            case "work":
                figures = self._all_figures[key.id]
                done = figures.watched_share or 0, len(figures.people), figures.has_drafts
                return done if figures.work else None
        text = self.deployments[key.deployment].columns.get(self.sorted_column)
        return _column_order(text) if text else None

    @cached_property
    def sorted_column(self) -> str:
        sort = self.sort.lstrip("-")
        return sort.removeprefix(COLUMN) if sort.startswith(COLUMN) else ""

    @cached_property
    def _dates(self) -> dict[int, FileDate]:
        return video_dates(self.project)

    @cached_property
    def _all_figures(self) -> Mapping[int, VideoFigures]:
        return self._figures(self._searched, self._search())

    def _figures(self, keys: list[VideoKey], videos: QuerySet[Video]) -> Mapping[int, VideoFigures]:
        request = FiguresRequest(self.project, self.user, self.role, videos)
        figures_wanted.send(request)
        windows = analysed_windows(self.project, among={key.deployment for key in keys})
        for key in keys:
            figures, whole = request.figures[key.id], [(0, key.frame_count)]
            figures.frame_count = key.frame_count
            # A set is in no sample, but all of it is there to be labelled.
            own = [WHOLE_VIDEO] if key.kind == FootageKind.SET else windows.get(key.id, [WHOLE_VIDEO])
            figures.analysed = Coverage.of(frames for window in own for frames in window.clip(whole))
        return request.figures

    @property
    def shown_columns(self) -> list[str]:
        names = [*(name for name, _ in self.column_filters), self.sorted_column]
        return list(dict.fromkeys(filter(None, names)))

    def rows(self, keys: list[VideoKey]) -> list[VideoRow]:
        """What the page shows of these videos."""
        videos = self.project.videos.filter(pk__in=[key.id for key in keys])
        figures = self._all_figures if self._uses_figures else self._figures(keys, videos)
        found = {video.pk: video for video in videos.select_related("deployment", "recording__camera")}
        with_others = set(
            self.project.deployments.filter(cameras__counted=False).values_list("pk", flat=True)
        )
        dates = video_dates(self.project, {key.deployment for key in keys})
        rows = []
        for video, job in with_ingest_jobs([found[key.id] for key in keys if key.id in found]):
            camera = video.camera.name if video.deployment_id in with_others else ""
            columns = [video.deployment.columns.get(name, "") for name in self.shown_columns]
            rows.append(VideoRow(video, job, figures[video.pk], dates[video.pk], camera, columns))
        return rows

    @cached_property
    def column_values(self) -> dict[str, list[str]]:
        """The values in each of the deployments' own columns that has any. An empty one comes last."""
        values: defaultdict[str, set[str]] = defaultdict(set)
        for deployment in self.deployments.values():
            for name, text in deployment.columns.items():
                values[name].add(text)
        for name, texts in values.items():
            if any(name not in each.columns for each in self.deployments.values()):
                texts.add("")
        return {
            name: sorted(texts, key=lambda text: (not text, _column_order(text)))
            for name, texts in values.items()
            if any(texts)
        }


def _parse_column_filter(text: str) -> tuple[str, str]:
    """A column's name and its value, which travel as a JSON pair since either may hold any character."""
    with suppress(ValueError, RecursionError):
        match json.loads(text):
            case [str(name), str(value)] if (name + value).encode():  # a lone surrogate cannot be shown
                return name, value
    return "", text


def _column_order(text: str) -> tuple[bool, float, Any]:
    """Numbers sort as numbers, and before any words."""
    if text.removeprefix("-").replace(",", ".").replace(".", "", 1).isdecimal():
        return False, float(text.replace(",", ".")), ()
    return True, 0, natural_key(text)


def _menus(listing: VideoListing) -> list[dict[str, Any]]:
    """The drop-down lists above the videos. Each has options, in groups that may have a label."""

    def menu(name: str, label: str, groups: Mapping[str, Mapping[str, str]], chosen: str) -> dict[str, Any]:
        options = [(group, own.items()) for group, own in groups.items()]
        return {"name": name, "label": label, "groups": options, "chosen": chosen}

    def plain(name: str, label: str, anything: str, options: Mapping[str, str]) -> dict[str, Any]:
        return menu(name, label, {"": {"": anything, **options}}, listing.query.get(name, ""))

    def figure(name: str, label: str, anything: str) -> dict[str, Any]:
        return plain(name, label, anything, {value: each[0] for value, each in FIGURE_FILTERS[name].items()})

    def column_options(pairs: list[tuple[str, str]]) -> dict[str, str]:
        return {json.dumps(pair): f"{pair[0]}: {pair[1][:60] or '(empty)'}" for pair in pairs}

    is_expert = listing.role >= Role.EXPERT
    homes = sorted(listing.deployments.values(), key=lambda each: natural_key(each.name))
    menus = [
        plain("deployment", "Deployment", "All deployments", {str(each.pk): each.name for each in homes}),
        plain("state", "State", "Any state", dict(VideoState.choices)),
        figure("fish", "Fish", "Fish or none"),
        figure("work", "Work done", "Any work done"),
        *([figure("disputes", "Disputes", "Disputes or none")] if is_expert else []),
    ]
    for name, value in listing.column_filters:
        others = listing.column_values.get(name, [])[:MAX_COLUMN_VALUES]
        options = column_options([(name, text) for text in dict.fromkeys([*others, value])])
        menus.append(menu("where", name, {"": {"": f"{name}: any", **options}}, json.dumps((name, value))))
    unused = {
        name: column_options([(name, text) for text in texts])
        for name, texts in listing.column_values.items()
        if len(texts) <= MAX_COLUMN_VALUES and name not in dict(listing.column_filters)
    }
    if unused:
        menus.append(menu("where", "Deployment column", {"": {"": "Filter by a column"}, **unused}, ""))
    sorts = {"": {value: label for value, label in SORTS.items() if is_expert or "disputes" not in value}}
    if listing.column_values:
        sorts["Deployment columns"] = {COLUMN + name: f"By {name}" for name in listing.column_values}
    return [*menus, menu("sort", "Order", sorts, listing.sort)]


def _table_headings(listing: VideoListing) -> dict[str, dict[str, str]]:
    """For each heading that sorts: the order that a click asks for, and the order that it has now."""
    headings = {}
    for first in ("name", "date", "-fish", "-work", "-disputes"):
        name = first.lstrip("-")
        now = {name: "ascending", f"-{name}": "descending"}.get(listing.sort, "")
        headings[name] = {"now": now, "next": {"ascending": f"-{name}", "descending": name}.get(now, first)}
    return headings


def _adding_jobs(project: Project) -> list[Job]:
    """The jobs that are adding a folder or pictures, and the latest of each kind if it failed."""
    recent = project.jobs.filter(kind__in=[ADD_FOLDER_JOB, ADD_PICTURES_JOB])[:ADDING_JOBS_SHOWN]
    latest = {job.kind: job for job in reversed(list(recent))}.values()
    return [
        job for job in recent if job.state in UNFINISHED or (job.state == JobState.FAILED and job in latest)
    ]


@require_GET
def video_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ANNOTATOR)
    listing = VideoListing(project, signed_in_user(request), request.GET)
    as_table = request.GET.get("view") == "table"
    per_page = TABLE_ROWS_PER_PAGE if as_table else CARDS_PER_PAGE
    page = Paginator(listing.matches, per_page).get_page(request.GET.get("page"))
    rows = listing.rows(list(page))
    can_edit = listing.role == Role.ADMIN
    adding_jobs = _adding_jobs(project) if can_edit else []
    context = {
        "project": project,
        "listing": listing,
        "menus": _menus(listing),
        "page": page,
        "rows": rows,
        "as_table": as_table,
        "headings": _table_headings(listing),
        "adding_jobs": adding_jobs,
        "live": any(job and job.active for job in [*adding_jobs, *(row.job for row in rows)]),
        "can_edit": can_edit,
        "is_expert": listing.role >= Role.EXPERT,
    }
    return render(request, "videos/list.html", context)
