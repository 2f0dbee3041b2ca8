"""A sample's MaxN frames, as a checker steps through them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from annotator.best.access import REVIEW_ROLE
from annotator.best.inputs import pending_video_ids
from annotator.best.releases.selectors import current_releasable_versions
from annotator.core.survey.samples import SurveySample
from annotator.core.survey.timeline import format_clock
from annotator.groundtruth.access import require_no_blind_task
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.groundtruth.selectors import track_numbers
from annotator.projects.access import Visitor
from annotator.projects.attributes import life_stages
from annotator.projects.models import Project, User
from annotator.projects.taxa import taxon_names
from annotator.surveys.checking import selectors
from annotator.surveys.checking.notes import SentNote, notes_by_frame
from annotator.surveys.selectors import best_samples, choose_sample
from annotator.videos.access import get_deployment
from annotator.videos.models import VideoState
from annotator.videos.selectors import video_player_props

Json = dict[str, Any]


def get_sample_to_check(
    user: Visitor, deployment_id: int, query: Mapping[str, Any]
) -> tuple[Project, SurveySample]:
    deployment = get_deployment(user, deployment_id, REVIEW_ROLE)
    sample = choose_sample(best_samples(deployment.project, deployment), query)
    require_no_blind_task(user, deployment.videos.filter(pk__in=_video_ids(sample)))
    return deployment.project, sample


def _video_ids(sample: SurveySample) -> list[int]:
    return [part.placed.file.id for part in sample.parts]


def _values_by_frame(sample: SurveySample) -> dict[tuple[int, int, str | None], list[SurveySample]]:
    """For each video, frame and taxon, the sample and those of its stages that have their MaxN there."""
    found = defaultdict(list)
    for taxon in sample.maxns:
        for each in (sample, *sample.stages_of(taxon)):
            result = each.results[taxon]
            found[result.placed.file.id, result.frame, taxon].append(each)
    return found


def _status(values: Sequence[SurveySample], taxon: str | None) -> Json:
    checks = [check for each in values if (check := each.check_of(taxon))]
    if not checks:
        return {"status": "open", "checker": ""}
    worst = max(checks, key=lambda each: each.has_changed)
    return {"status": worst.status, "checker": worst.check.checker}


def _note_json(note: SentNote | None) -> Json:
    thread = [{"author": said.author.label, "text": said.text} for said in note.thread] if note else []
    return {"thread": thread, "answered": bool(note and note.is_answered)}


def read_maxn_frames(user: User, deployment_id: int, query: Mapping[str, Any]) -> Json:
    """What `MaxNFramesSerializer` describes."""
    # This is asked first, so that a merge which ends meanwhile is never taken to be in the answer.
    pending = pending_video_ids(get_deployment(user, deployment_id, REVIEW_ROLE).project)
    project, sample = get_sample_to_check(user, deployment_id, query)
    playable = current_releasable_versions(project).filter(
        video__in=_video_ids(sample), video__state=VideoState.READY
    )
    versions, stages = {best.video_id: best for best in playable}, life_stages(project.pk)
    taxa = {name: pk for pk, name in taxon_names(project.pk).items()}
    work = GroundTruth.objects.filter(video__in=list(versions)).select_related("author")
    authors = {each.pk: each.author_label for each in work}
    own_work = [each.pk for each in work if each.author_id == user.pk]
    own_imports = [each.pk for each in work if each.pk in own_work and each.kind == GroundTruthKind.IMPORTED]
    numbers, notes = cache(track_numbers), notes_by_frame(user, project, versions)

    def fish_json(fish: selectors.FishOnFrame) -> Json:
        marks = [
            {"author": authors[source], "number": numbers(source).get(key)}
            for source, key in fish.sources
            if source in authors
        ]
        what = {"taxon": fish.track.taxon_id, "stage": fish.stage, "count": fish.count}
        return {"box": fish.box, **what, "marks": marks}

    frames, values_by_frame = [], _values_by_frame(sample)
    for (video, frame, name), values in values_by_frame.items():
        if (best := versions.get(video)) is None:
            continue
        taxon, everybody = taxa.get(name or ""), selectors.fish_on_frame(best, frame, stages)
        fish = [each for each in everybody if each.track.taxon_id == taxon]
        status, seconds = _status(values, name), values[0].results[name].seconds
        if video in pending and selectors.awaits_merge(best, frame, taxon):
            status["status"] = "merging"
        frames.append(
            {
                **{"video": video, "frame": frame, "taxon": taxon, **status},
                **{"seconds": seconds, "time": format_clock(seconds)},
                "values": [{"stage": each.stage, "maxn": each.maxns[name]} for each in values],
                "own_work": selectors.counted_alone(fish, own_work),
                "own_import": selectors.counted_alone(fish, own_imports),
                **_note_json(notes.get((video, frame, taxon))),
                "fish": [fish_json(each) for each in fish],
                "others": [fish_json(each) for each in everybody if each.track.taxon_id != taxon],
            }
        )
    return {
        "frames": sorted(frames, key=lambda each: (each["seconds"], each["video"], each["taxon"] or 0)),
        "videos": [video_player_props(best.video) for best in versions.values()],
        "without_footage": len(values_by_frame) - len(frames),
        "merging": not pending.isdisjoint(_video_ids(sample)),
    }
