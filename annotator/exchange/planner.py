"""The second step of an import: matches what was read to videos, species and authors. Nothing is stored yet,
and an import never brings someone from outside into the project.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from annotator.core.annotation import Annotation, Coverage, Ints, Marking, Scope
from annotator.core.attribute_exchange import AttributeMatcher, extend_definitions, given_values
from annotator.core.attributes import AttributeDefinition
from annotator.core.clock import FrameClock
from annotator.core.errors import InputError
from annotator.core.formats.annotation_rate import RATE_TOLERANCE, FrameNumbering, once_per_picture
from annotator.core.formats.interface import TargetVideo, VideoReading
from annotator.core.formats.notes import Notes
from annotator.core.formats.pictures import FRACTIONS, Listing
from annotator.core.lengths import StatedLength
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.reframing import Reframing, describe_other_shape, describe_scaling, fits_frame
from annotator.core.species_names import ResolvedName
from annotator.core.stills import FootageKind
from annotator.core.stills.labels import as_separate_pictures
from annotator.core.tables.spreadsheet import SheetListing
from annotator.exchange.lengths import choose_scale, lengths_to_import
from annotator.exchange.metadata_sheet import plan_metadata_sheet
from annotator.exchange.named_frames import by_picture_names
from annotator.exchange.options import ImportOptions, parse_frames
from annotator.exchange.picture_matcher import PictureMatcher, StillsChange
from annotator.exchange.reader import ParsedFile
from annotator.exchange.selectors import VideoFinder
from annotator.projects.attributes import attribute_definitions
from annotator.projects.models import Project, User
from annotator.projects.taxa import species_matcher
from annotator.videos.files import read_frame_index
from annotator.videos.models import UNSORTED, Video, VideoState
from annotator.videos.selectors import file_name_key


class VideoMatch(NamedTuple):
    file: ParsedFile
    reading: VideoReading
    video: Video
    change: StillsChange | None = None


def match_videos(
    project: Project, files: Sequence[ParsedFile], options: ImportOptions, progress: Progress = no_progress
) -> list[VideoMatch]:
    """Pair each reading with its video. Readings of the same new video get the same unsaved row."""
    finder = VideoFinder(project)
    videos: dict[int | str, Video] = {}
    matches: dict[tuple[int | str, str], VideoMatch] = {}
    missing = set()
    for file, reading, known, change in _readings_of_videos(project, files, finder, options, progress):
        name = known.name if known else options.video or reading.names[0]
        try:
            if (video := known or _video_for_reading(file, reading, project, finder, options)) is None:
                is_first = (id(file), name) not in missing
                file.notes.add("Videos that the project lacks were skipped", is_first, "video", name[:255])
                missing.add((id(file), name))
                continue
            key = video.pk or file_name_key(name)
            video = videos.setdefault(key, video)
            if reading.place:
                reading.place(_placement_target(video))
            _scale_to_video(reading, video, file.notes)
        except InputError as error:
            raise file.source.error(str(error)) from error
        if reading.place and video.state == VideoState.NO_FILE:  # its people all watched the same length
            video.frame_count = max(video.frame_count, int(reading.rows.frames.max(initial=-1)) + 1)
        match = VideoMatch(file, reading, video, change)
        if (other := matches.setdefault((key, reading.author), match)) is not match:
            _join_spellings(other, match)
    if not matches:
        raise files[0].source.error("none of the videos is in this project")
    if options.gold and len(matches) > len(videos):
        raise files[0].source.error("several people annotate one video, and gold is one person's work")
    return list(matches.values())


def _readings_of_videos(
    project: Project,
    files: Sequence[ParsedFile],
    finder: VideoFinder,
    options: ImportOptions,
    progress: Progress,
) -> Iterator[tuple[ParsedFile, VideoReading, Video | None, StillsChange | None]]:
    """Readings of one video each. Those that are made from lists of pictures may come with their video."""
    chosen = [
        (file, _by_names_among_stills(project, file, reading, finder, options))
        for file in files
        for reading in _chosen_readings(file, options)
    ]
    if listings := [
        Listing(file.source, reading, file.notes) for file, reading in chosen if reading.pictures
    ]:
        by_source = {id(file.source): file for file in files}
        for source, reading, video, change in PictureMatcher(project, finder, options).match(
            listings, progress
        ):
            yield by_source[id(source)], reading, video, change
    yield from ((file, reading, None, None) for file, reading in chosen if not reading.pictures)


def _by_names_among_stills(
    project: Project, file: ParsedFile, reading: VideoReading, finder: VideoFinder, options: ImportOptions
) -> VideoReading:
    if not reading.frame_names:
        return reading
    try:
        video = _find_video(file, reading, finder, options, Notes())
    except InputError as error:
        raise file.source.error(str(error)) from error
    return by_picture_names(reading, file.source, video, project.pk)


def _join_spellings(first: VideoMatch, second: VideoMatch) -> None:
    """One typed table may call a video both reef and REEF. Any other second reading is refused."""
    kept, added = first.reading, second.reading
    one, other = kept.names[0], added.names[0]
    is_respelled = one != other and file_name_key(one) == file_name_key(other)
    if first.file is not second.file or not is_respelled or kept.annotation_rate != added.annotation_rate:
        raise second.file.source.error(
            f"{first.file.source.name} also annotates the video '{first.video.name}'. "
            "If two people made them, import each under that person's name"
        )
    kept.rows.add_rows(added.rows, np.arange(len(added.rows)), added.rows.frames, same_tracks=True)
    if stated := [each.coverage for each in (kept, added) if each.coverage is not None]:
        kept.coverage = Coverage.union(stated)


def _scale_to_video(reading: VideoReading, video: Video, notes: Notes) -> None:
    """Put the reading in the video's pixels. Marks that were made on a frame of another shape are refused."""
    if not video.frames_are_linked:  # each picture has its own size, and the file gives only one
        if reading.in_fractions:
            raise InputError(f"it is about a video's frames, and '{video.name}' is an image set")
        return
    size = (video.width, video.height) if video.width else reading.size
    if size is None:
        if reading.in_fractions:
            raise InputError(
                f"its numbers are fractions of the frame, and the size of '{video.name}' is unknown. "
                "Add that video first, or include the pictures"
            )
        return
    marked = reading.size or size
    if not fits_frame(marked, size, video.pixel_aspect):
        raise InputError(describe_other_shape(marked, size, video.name))
    if reading.in_fractions or marked != size:
        reading.rows.reframe(Reframing.between(FRACTIONS if reading.in_fractions else marked, size))
        notes.add(describe_scaling(marked, size), not reading.in_fractions)
    reading.size, reading.in_fractions = size, False


def _chosen_readings(file: ParsedFile, options: ImportOptions) -> list[VideoReading]:
    """The file's readings. If it holds several videos and one was named, only that video's readings."""
    videos = {reading.names for reading in file.readings}
    if not options.video or len(videos) <= 1:
        return file.readings
    named = [reading for reading in file.readings if options.video in reading.names]
    if not named:
        raise file.source.error(f"it holds {len(videos)} videos, and none is called '{options.video}'")
    file.notes.add(
        "The file's other videos were skipped", len(videos) - len({each.names for each in named}), "video"
    )
    return named


def _find_video(
    file: ParsedFile, reading: VideoReading, finder: VideoFinder, options: ImportOptions, notes: Notes
) -> Video | None:
    if options.video:
        return finder.find_typed(options.video)
    folders = (*PurePath(file.source.name).parts[-4:-1], file.source.home, *reading.folders)
    return finder.find(_candidate_names(reading), folders, notes)


def _video_for_reading(
    file: ParsedFile, reading: VideoReading, project: Project, finder: VideoFinder, options: ImportOptions
) -> Video | None:
    video = _find_video(file, reading, finder, options, file.notes)
    if video is None:
        if options.skip_missing:
            return None
        name = options.video or reading.names[0]
        # Beside real footage, a name that matches nothing is far more often a slip than a new video.
        # Samples of a video are never its frames, so no video that is here could be meant.
        if finder.has_footage and not options.add_videos and not reading.is_sampled:
            raise InputError(
                f"the project has no video called '{name[:255]}'. Add that video first, name the right one, "
                "or ask for missing videos to be skipped, or added without footage"
            )
        if len(name) > 255 or not name.isprintable():
            raise InputError("a video's name must be plain text of at most 255 characters")
        name = reading.placement.video if reading.placement and not options.video else name
        video = Video(project=project, name=name, state=VideoState.NO_FILE)
        video.width, video.height = reading.size or (0, 0)
        video.frame_rate = reading.annotation_rate or reading.video_rate or video.frame_rate
    elif video.state != VideoState.NO_FILE and not video.frame_count:
        raise InputError(f"the video '{video.name}' is not ready: it is {video.state}")
    return video


def _candidate_names(reading: VideoReading) -> Sequence[str]:
    """The names to look for.

    Cameras reuse file names, so a file that names its deployment never matches another deployment's video.
    """
    first, *bare = reading.names
    return [first, *(f"{UNSORTED}/{name}" for name in bare)] if reading.placement else reading.names


def _placement_target(video: Video) -> TargetVideo:
    """Describe the video by its file's own clock, since other tools play it so whatever the true rate is."""
    clock = video.file_clock
    if video.index:  # a time may lie on the very edge of a frame, so the clock's rounding matters here
        index = read_frame_index(video)
        clock = replace(FrameClock.from_times(index.times, index.rate, exact=True), delay=clock.delay)
    return TargetVideo((video.width, video.height) if video.width else None, clock, bool(video.index))


@dataclass(frozen=True)
class ImportItem:
    """One ground truth to be stored."""

    file: ParsedFile
    reading: VideoReading
    video: Video  # unsaved, if it is to be added
    annotation: Annotation
    author: str = ""  # a username, where the file names one
    change: StillsChange | None = None
    lengths: Sequence[StatedLength] = ()


@dataclass(frozen=True)
class ImportPlan:
    project: Project
    options: ImportOptions
    files: Sequence[ParsedFile]
    items: list[ImportItem]
    names: dict[str, ResolvedName]  # by the label as written
    label_counts: Counter[str]
    attributes: list[AttributeDefinition] = field(default_factory=list)  # the project's, as they will be
    new_attributes: list[str] = field(default_factory=list)  # by name
    sheets: list[SheetListing] = field(default_factory=list)  # of deployments


def plan_import(
    project: Project, files: Sequence[ParsedFile], options: ImportOptions, progress: Progress = no_progress
) -> ImportPlan:
    looked = parse_frames(options.frames)
    species = species_matcher(project)
    plan = ImportPlan(project, options, files, [], {}, Counter())
    _check_person_or_detector(files, options)
    matches = match_videos(project, files, options, sub_progress(progress, 0, 0.8))
    together = defaultdict(list)
    for file, reading, video, _ in matches:
        together[file.settle, id(video)].append(reading)
    for (settle, _), readings in together.items():
        if settle:
            settle(readings)
    scales = {}
    for file in () if options.proposals else files:  # a detector's lengths stay attributes
        scales[id(file)] = choose_scale(file.readings, options.length_unit, file.notes)
        if file.sheet and (sheet := plan_metadata_sheet(project, file.sheet, file.notes)):
            plan.sheets.append(sheet)
    for done, (file, reading, video, change) in enumerate(matches):
        progress(0.8 + 0.2 * done / len(matches), "Linking boxes into tracks")
        labels = reading.rows.labels()
        plan.label_counts.update(labels)
        scale = scales.get(id(file))
        measured = [each.taxon for each in reading.lengths if each.taxon and scale]
        for label in (*labels, *sorted(reading.scope_taxa), *measured):
            plan.names[label] = plan.names.get(label) or species.resolve(label)
        _note_other_rate(reading, video, file.notes)
        frames, coverage = _on_video_frames(reading, video, file.notes)
        annotation = _build_annotation(reading, video, plan.names, frames, coverage, looked, file.notes)
        if options.scope:
            annotation = replace(annotation, scope=Scope(options.scope), scope_taxa=frozenset())
        if options.marking:
            annotation = replace(annotation, marking=Marking(options.marking), coverage_is_guess=False)
        if not video.frames_are_linked:
            annotation = as_separate_pictures(annotation)
        author = reading.author and username_for_author(project, reading.author)
        lengths = (
            lengths_to_import(reading, frames, annotation, plan.names, scale, video, file.notes)
            if scale
            else []
        )
        plan.items.append(ImportItem(file, reading, video, annotation, author, change, lengths))
    for item in {
        id(item.video): item for item in plan.items if not item.video.pk and not item.change
    }.values():
        item.file.notes.add("Videos that the project lacked were added without footage", 1, "video")
    return plan if options.proposals else _with_attributes(plan)


def _with_attributes(plan: ImportPlan) -> ImportPlan:
    known = attribute_definitions(plan.project.pk)
    defined = extend_definitions(known, given_values(item.annotation for item in plan.items))
    matcher = AttributeMatcher(defined)
    items = [
        replace(
            item,
            annotation=matcher.conform(item.annotation),
            lengths=[replace(each, stage=matcher.stored_text("stage", each.stage)) for each in item.lengths],
        )
        for item in plan.items
    ]
    new = [each.name for each in defined[len(known) :]]
    return replace(plan, items=items, attributes=defined, new_attributes=new)


def _check_person_or_detector(files: Sequence[ParsedFile], options: ImportOptions) -> None:
    if options.proposals and (options.gold or options.marking):
        raise InputError("A detector's run is nobody's work, so it cannot be gold or have a way of marking.")
    for file in files if options.proposals is None else ():
        uncertain = sum(each.rows.uncertain for each in file.readings)
        total = sum(len(each.rows) for each in file.readings)
        if 2 * uncertain > total:
            raise file.source.error(
                f"{uncertain:,} of its {total:,} objects have an uncertain score, as a detector's do. "
                "Say who made it, a detector or a person (in a command, --proposals or --no-proposals)"
            )


def _build_annotation(
    reading: VideoReading,
    video: Video,
    names: dict[str, ResolvedName],
    frames: Ints,
    coverage: Coverage | None,
    looked: Coverage | None,
    notes: Notes,
) -> Annotation:
    kept = once_per_picture(reading.rows.frames, frames)
    notes.add("Of several frames that show one picture, the fullest was kept", int((~kept).sum()), "object")
    coverage = coverage if looked is None else looked

    length = video.frame_count
    if video.state == VideoState.NO_FILE:  # its length is only known from what people have marked
        ends = [stop for _, stop in (coverage or Coverage()).ranges]
        length = max(length, reading.frame_count or 0, int(frames.max(initial=-1)) + 1, *ends)
    if len(late := frames[frames >= length]):
        text = f"Objects past the end of {video.name}, whose last frame is {length - 1}, were skipped"
        notes.add(text, len(late), "object", f"frame {late.min()}")
    whole = Coverage.whole(length)
    species = {label: names[label].name for label in reading.rows.labels()}
    linked = video.frames_are_linked and (video.is_stills or reading.kind != FootageKind.SET)
    tracks = reading.rows.tracks(notes, species, frames, kept & (frames < length), linked=linked)
    seen = whole if coverage is None else coverage & whole
    # Whoever marked a fish on a frame looked at that frame, unless the file lists those marked in full.
    if reading.marking != Marking.PICTURES:
        seen |= Coverage.of_frames(frames) & whole
    # A file that names every frame has only given the video's length, unless that is an analysed period.
    # A list of stills is different: each is there because somebody labelled it.
    is_stated = reading.marking == Marking.PEAKS or (video.is_stills and reading.marking == Marking.PICTURES)
    named_all = reading.coverage is None or (seen == whole and not is_stated)
    return Annotation(
        tracks,
        seen,
        reading.scope,
        frozenset(filter(None, (names[label].name for label in reading.scope_taxa))),
        Marking.UNSTATED if named_all and reading.marking == Marking.PICTURES else reading.marking,
        coverage_is_guess=named_all and looked is None,
    )


def _on_video_frames(reading: VideoReading, video: Video, notes: Notes) -> tuple[Ints, Coverage | None]:
    """The frames of the reading's objects and its coverage, where the file counts them at its own rate."""
    if video.is_stills:  # every tool numbers pictures one by one, whatever rate it states
        return reading.rows.frames, reading.coverage
    rate, numbering = reading.annotation_rate, FrameNumbering(video.file_clock)
    # Earlier releases exported the video's own frame numbers, and stated its true mean rate with them.
    is_old_export = reading.is_own_export and rate == video.frame_rate != numbering.rate
    if rate and video.state == VideoState.NO_FILE:
        reading.assumed_frames = {"rate": numbering.rate}
        notes.add(
            f"With no footage, the video was taken to have {numbering.rate:g} frames a second. "
            "If its file has another rate, the marks will move to its frames"
        )
    if not rate or numbering.keeps_numbers(rate) or is_old_export:
        return reading.rows.frames, reading.coverage
    if not math.isclose(rate, numbering.rate, rel_tol=RATE_TOLERANCE):
        notes.add(f"Frames counted at {rate:g} a second were moved to the video's {numbering.rate:g}")
    frames = numbering.frames(reading.rows.frames, rate)
    if reading.coverage is not None:
        return frames, Coverage.of_frames(numbering.frames(reading.coverage.frames(), rate))
    shown = numbering.frames_shown(rate, max(video.frame_count - 1, int(frames.max(initial=0))))
    return frames, None if shown is None else Coverage.of_frames(shown)


def _note_other_rate(reading: VideoReading, video: Video, notes: Notes) -> None:
    rate = None if reading.annotation_rate or video.is_stills else reading.video_rate
    ours = (video.frame_rate, video.file_clock.usual_rate)
    if rate and not any(math.isclose(rate, each, rel_tol=RATE_TOLERANCE) for each in ours):
        notes.add(
            f"The file says {rate:g} frames a second, and {video.name} has {video.frame_rate:g}. "
            "Frame numbers were kept as given"
        )


def find_user(username: str) -> User | None:
    return User.objects.filter(username__iexact=username).first()


def is_outsider(project: Project, username: str) -> bool:
    user = find_user(username)
    return user is not None and not user.memberships.filter(project=project).exists()


def refuse_outsider(project: Project, username: str) -> None:
    if is_outsider(project, username):
        raise InputError(f"'{username}' is someone outside this project. Invite them, or use another name.")


def username_for_author(project: Project, username: str) -> str:
    """The username for an author that a file names.

    Two projects may import the same people. If the name belongs to an outsider, this project gets its own.
    """
    if is_outsider(project, username):
        username = f"{username}-{project.pk}"
        refuse_outsider(project, username)
    return username
