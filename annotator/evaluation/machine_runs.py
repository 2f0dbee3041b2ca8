"""Stored proposals as a run to score: whose they are, and the frames on which a score would flatter them."""

from collections.abc import Sequence

from annotator.assist.fair_truth import (
    UNKNOWN_TRAINING,
    LearnedFrames,
    assisted_frames,
    frames_made_from,
    passes_by,
)
from annotator.assist.models import DetectorPass, DetectorRecord
from annotator.assist.provenance import current_passes, join_names, project_makers
from annotator.assist.selectors import latest_detector_run
from annotator.core.annotation import Annotation, Coverage
from annotator.core.errors import InputError
from annotator.core.formats.notes import Notes
from annotator.core.proposals import repeats_run
from annotator.core.vision.detection import at_least
from annotator.exchange.selectors import DETECTOR_SOURCE
from annotator.groundtruth import store
from annotator.projects.models import Project
from annotator.videos.models import Video

EVERY_TRACK_SOURCE = "every-track"
IMPORTS = "imported"  # stands for a detector's id in a source
REPLACED = "Newer proposals have replaced these. Start another evaluation once they are all in."


def machine_source_choices(project: Project) -> dict[str, str]:
    """The title of each detector's proposals, by source. Where there are several, all together is one too."""
    makers = project_makers(project.pk)
    titles = {f":{pk or IMPORTS}": name for pk, name in makers.items()} if len(makers) > 1 else {}
    titles[""] = (join_names(makers.values()) or "Proposals") + " together" * bool(titles)
    return {
        source + maker: title + suffix
        for maker, title in titles.items()
        for source, suffix in ((DETECTOR_SOURCE, ""), (EVERY_TRACK_SOURCE, ", with less certain tracks"))
    }


class MachineRun:
    """The proposals of one detector in a project or, with no `maker`, of all."""

    def __init__(self, project: Project, maker: str = "", *, every_track: bool) -> None:
        self._passes, self._names = current_passes(project.pk), project_makers(project.pk)
        self._maker, self._every_track, self._learned = maker, every_track, LearnedFrames(project)
        if maker:
            chosen = None if maker == IMPORTS else int(maker)
            if chosen not in self._names:
                raise InputError(REPLACED)
            self._passes, self._names = self._passes.filter(detector=chosen), {chosen: self._names[chosen]}

    def read(self, video: Video) -> Annotation | None:
        run, passes = latest_detector_run(video), self._passes_on(video)
        if run is None or (self._maker and not passes):
            return None
        found = store.read_ground_truth(run)
        found = found if self._every_track else at_least(found)
        return found.clip(_frames_of(passes)) if self._maker else found

    def unfair_frames(self, video: Video, truth: Annotation, given: Annotation, notes: Notes) -> Coverage:
        """The truth's frames that must not be scored. The notes say why."""
        passes, unfair = self._passes_on(video), Coverage()
        unsearched = ~_frames_of(passes)  # these may count as missed, so they must be fair too
        for pk, name in self._names.items():
            own = [each for each in passes if each.detector_id == pk]
            frames = truth.coverage & (_frames_of(own) | unsearched if own or not passes else Coverage())
            learned = frames & self._learned.by_record(pk, video)
            verb = "learned" if self._learned.is_known(pk) else "may have learned"
            _note_left_out(f"Footage that {name} {verb} from", video, learned, notes)
            accepted = Coverage()
            if own and (frames := frames - learned):
                accepted = frames & self._frames_accepted(video, truth, given.clip(frames), own[0])
                _note_left_out(f"Truth made by accepting the proposals of {name}", video, accepted, notes)
            unfair |= learned | accepted
        return unfair

    def name_makers(self, video: Video, scored: Coverage, notes: Notes) -> list[str]:
        """Who made the proposals on these frames. Any whose training is unknown is added to the notes."""
        makers = [each.detector_id for each in self._passes_on(video) if Coverage.of(each.frames) & scored]
        for pk in makers:
            subject = self._names[pk] if pk else "the maker of the imported proposals"
            notes.add(UNKNOWN_TRAINING.format(subject), not self._learned.is_known(pk))
        return [self._names[pk] for pk in makers]

    def _passes_on(self, video: Video) -> list[DetectorPass]:
        passes = list(self._passes.filter(video=video))
        if any(each.detector_id not in self._names for each in passes):
            raise InputError(REPLACED)
        return passes

    def _frames_accepted(
        self, video: Video, truth: Annotation, given: Annotation, made: DetectorPass
    ) -> Coverage:
        if repeats_run(truth, given):
            return assisted_frames(video, truth)
        if made.detector_id is None:
            return frames_made_from(video, truth, DetectorPass.objects.filter(pk=made.pk))
        identity = DetectorRecord.objects.values_list("key", "version").get(pk=made.detector_id)
        return frames_made_from(video, truth, passes_by(video, *identity))


def frames_accepted_from_files(video: Video, truth: Annotation, given: Annotation, notes: Notes) -> Coverage:
    """The frames whose truth people made from these very files, when they were imported as proposals."""
    accepted = assisted_frames(video, truth) if repeats_run(truth, given) else Coverage()
    _note_left_out("Truth made by accepting these very boxes as proposals", video, accepted, notes)
    return accepted


def _frames_of(passes: Sequence[DetectorPass]) -> Coverage:
    return Coverage.union(Coverage.of(each.frames) for each in passes)


def _note_left_out(what: str, video: Video, frames: Coverage, notes: Notes) -> None:
    count, unit = (bool(frames), "video") if video.frames_are_linked else (len(frames), "picture")
    notes.add(f"{what} was left out", count, unit, video.name)
