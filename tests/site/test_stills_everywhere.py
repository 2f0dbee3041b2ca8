"""Every page and feature, in a project whose footage is an image sequence and an image set."""

import io
import json
import zipfile
from dataclasses import replace

import av
import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotator.behaviours import search
from annotator.behaviours.models import TrackSource
from annotator.best.selectors import current_version
from annotator.best.services import consolidate_video
from annotator.clicks.services import consolidate_plays
from annotator.core.annotation import Track
from annotator.core.geometry.boxes import iou
from annotator.evaluation import services as evaluation
from annotator.groundtruth import store
from annotator.groundtruth.services import start_ground_truth
from annotator.species.crops.cropper import crop_video
from annotator.species.crops.store import read_crop_pixels
from games.flash import overview
from games.flash import services as flash
from games.match.models import Showing
from games.match.stock import showable_crops
from tests.access.world import LISTED, SERVED
from tests.behaviours.test_datasets import PAIRS, exported, rows, verdicts, with_pairs
from tests.best.work import submit
from tests.challenges import hosting
from tests.clicks.simulated import simulate_players
from tests.factories import make_stills
from tests.games.diving import FRAMES, SIZE, Diver, clock

__all__ = ["clock"]

FISH, OTHER = hosting.COMMON, hosting.SECRET
COUNT = 6
BOX = [150, 100, 40, 20]
# These are refused: they are of a video's file or of plays, or need more than is in their address.
NOT_FOR_STILLS = {"videos:api-original", "videos:api-playback", "videos:api-playback-plan", "clicks:heatmap"}
NEED_MORE = {"surveys:period", "species:download", "videos:folder", "videos:add-pictures", "gallery:api-loop"}
NEED_MORE |= {"passage:api-crossings"}  # a line
NOT_FOR_SETS = {
    f"passage:{name}" for name in ("line", "log", "counts", "review", "api-line", "api-crossings")
}


def annotate(video, tracks):
    """Two people agree on the fish, and a third misses the last one."""
    for name, own in (("ana", tracks), ("ben", tracks), ("cy", tracks[:-1])):
        submit(video, name, *own, looked=[(0, COUNT)])
    consolidate_video(video)
    return video


@pytest.fixture
def photos(project):
    """Picture 1 is 200x300, so only a sliver of its second fish is in it."""
    tracks = [Track.of([frame], BOX, taxon=FISH) for frame in range(3)]
    sliver = Track.of([1], [195, 200, 40, 20], taxon=OTHER)
    return annotate(make_stills(project, "photos", count=COUNT), [*tracks, sliver])


@pytest.fixture
def sequence(project):
    track = Track.of(range(COUNT), [BOX] * COUNT, taxon=FISH)
    video = make_stills(project, "lapse", kind="sequence", count=COUNT, rate=5)
    return annotate(video, [track, replace(track, boxes=track.boxes - [100, 50, 0, 0])])


@pytest.fixture
def signed_in(admin):
    return hosting.client_of(admin)


def evaluate(project, user, run_jobs, **options):
    options = evaluation.EvaluationOptions("person:cy", **options)
    scored = evaluation.start_evaluation(project, user, "Cy", options)
    run_jobs()
    scored.refresh_from_db()
    return scored


def test_every_page_opens(project, admin, photos, sequence, signed_in, run_jobs):
    release = hosting.release_of(admin, [current_version(photos), current_version(sequence)])
    shared = {"project_id": project.pk, "release_id": release.pk, "frame": 1}
    shared["evaluation_id"] = evaluate(project, admin, run_jobs).pk
    urls = {}
    for video in (photos, sequence):
        crop_video(video)
        known = shared | {
            "video_id": video.pk,
            "deployment_id": video.deployment_id,
            "ground_truth_id": start_ground_truth(admin, video).pk,
            "best_id": current_version(video).pk,
            "crop_id": video.crops.first().pk,
        }
        for name, arguments in SERVED.items():
            if arguments and "GET" in LISTED[name] and known.keys() >= set(arguments):
                urls[reverse(name, kwargs={each: known[each] for each in arguments})] = name, video.kind
    signed_in.raise_request_exception = False
    answers = {urls[url]: signed_in.get(url).status_code for url in urls}
    assert len(answers) > 100
    assert max(answers.values()) < 500
    refused = {(name, kind) for (name, kind), status in answers.items() if status >= 400}
    refused -= {(name, photos.kind) for name in NOT_FOR_SETS}
    assert {name for name, _ in refused} <= NOT_FOR_STILLS | NEED_MORE


def test_crops_are_cut_within_each_picture_and_named_after_it(photos):
    crop_video(photos)
    crops = list(photos.crops.order_by("frame"))
    assert [crop.name for crop in crops] == [f"photos_000{n}.png" for n in range(3)]
    assert [int(np.median(read_crop_pixels(crop))) for crop in crops] == [0, 10, 20]


def test_a_set_is_scored_without_tracking(project, admin, photos, sequence, signed_in, run_jobs):
    alone = evaluate(project, admin, run_jobs, video=photos.pk)
    assert (alone.scores["recall"], alone.scores["hota"]) == (0.75, None)
    assert not any("tracking" in note for note in alone.notes)
    assert "Following fish" not in signed_in.get(alone.get_absolute_url()).text
    assert evaluate(project, admin, run_jobs).scores["mota"] == 0.5  # of the sequence alone
    error = alone.videos.get().mistakes.get()
    assert (
        'viewBox="0 0 200 300"' in signed_in.get(reverse("evaluation:error", args=[alone.pk, error.pk])).text
    )


@pytest.mark.parametrize("chosen", [True, False])
def test_an_uploaded_run_is_matched_to_a_set_by_its_pictures_names(project, admin, photos, run_jobs, chosen):
    run = {
        "images": [{"id": n, "file_name": f"photos_000{frame}.png"} for n, frame in enumerate([2, 0, 4])],
        "annotations": [
            {"id": n, "image_id": n, "category_id": 1, "bbox": BOX, "score": 0.9} for n in range(3)
        ],
        "categories": [{"id": 1, "name": FISH}],
    }
    options = evaluation.EvaluationOptions("files", video=photos.pk if chosen else None)
    upload = SimpleUploadedFile("run.json", json.dumps(run).encode())
    scored = evaluation.start_evaluation(project, admin, "Run", options, uploads=[upload])
    run_jobs()
    scored.refresh_from_db()
    assert scored.scores, scored.job.error
    assert [scored.scores[count] for count in ("true", "given", "found")] == [2, 3, 2]
    assert not any("linked" in note for note in scored.notes)


def test_behaviours_are_looked_for_in_sequences_only(project, photos, sequence):
    assert list(search.current_track_owners(project, TrackSource.BEST)) == [sequence.pk]


def test_a_sequence_is_played_and_a_set_lends_only_its_crops(project, photos, sequence, signed_in, run_jobs):
    page = reverse("flash:setup", args=[project.pk])
    signed_in.post(page, {"action": "open", "videos": [photos.pk]})
    assert "No video is open" in overview.missing_requirements(project)[0]
    signed_in.post(page, {"action": "open-all"})
    assert "true rate of 1 video" in signed_in.post(page, {"action": "rate-all", "rate": 4}, follow=True).text
    run_jobs()
    assert sequence.flash_clips.exists() and not photos.flash_clips.exists()
    assert not project.jobs.filter(state="failed").exists()
    crop_video(photos)
    Showing.objects.create(project=project, videos=True)
    assert showable_crops(project).count() == 3


def test_a_sequence_is_dived_on_and_its_clicks_become_a_fish(project, clock, run_jobs):
    boxes = [(10 + 2 * n, 14, 20, 20) for n in range(FRAMES)]
    frames = [np.full((SIZE[1], SIZE[0], 3), 60, np.uint8) for _ in boxes]
    for pixels, (x, y, w, h) in zip(frames, boxes, strict=True):
        pixels[y : y + h, x : x + w] = (250, 200, 40)
    video = make_stills(project, "lapse", kind="sequence", frames=frames, rate=5)
    fish = Track.of(range(FRAMES), boxes)
    submit(video, "ana", fish, looked=[(0, FRAMES)], gold=True)
    flash.open_videos([video])
    run_jobs()
    diver = Diver(project, clock)
    assert diver.play()["attempt"]["passed"]
    assert diver.client.get(diver.deal["segments"][0]["url"]).content.startswith(b"\xff\xd8")
    simulate_players(video, fish)
    consolidate_plays(video)
    crowd = store.read_ground_truth(video.ground_truths.get(kind="crowd"))
    longest = max(crowd.tracks, key=len)
    assert len(longest) > FRAMES / 2
    assert np.median(iou(longest.boxes, fish.boxes[longest.frames])) > 0.5


def test_a_behaviours_clip_is_cut_from_a_sequence(project, signed_in, run_jobs):
    frames = [np.uint8(255) * (np.indices((49, 81, 3))[1] < n) for n in range(70)]
    video = with_pairs(make_stills(project, "lapse", kind="sequence", frames=frames, rate=1 / 30))
    body = {"rule": PAIRS, "label": "Pairing", "samples": verdicts(video)}
    saved = signed_in.post(f"/api/projects/{project.pk}/behaviour/datasets/", body, "application/json").json()
    archive = exported(signed_in, run_jobs, saved["url"], clips="")
    second = rows(archive, "samples.csv")[1]
    with av.open(io.BytesIO(archive.read(second["clip"]))) as clip:
        white = [int((each.to_ndarray(format="gray")[20] > 128).sum()) for each in clip.decode(video=0)]
    assert (second["start_seconds"], white) == ("1500", list(range(50, 70)))


def test_a_challenge_gives_out_pictures_by_number_and_scores_a_run(admin, photos, sequence):
    release = hosting.release_of(admin, [current_version(photos), current_version(sequence)])
    challenge = hosting.draft(admin, release, keep="recording")
    for entry in challenge.entries.all():
        hosting.act(admin, challenge, "move", group=entry.group, to_test=entry.path == "photos")
    hosting.publish(admin, challenge)
    entrant = hosting.joined(challenge)
    download = entrant.get(reverse("challenges:download", args=[challenge.pk, "test"]))
    with zipfile.ZipFile(io.BytesIO(download.getvalue())) as archive:
        assert archive.read("test/videos/photos/000001.png") == photos.pictures.get(frame=1).file.read()
        assert not any(b"photos_000" in archive.read(name) for name in archive.namelist())
    run = hosting.xml(range(3), x=150).replace('y="0"', 'y="100"')
    hosting.send(entrant, challenge, {"photos.xml": run})
    hosting.run_waiting_jobs()
    assert hosting.Run.objects.get().figures["f1"] == pytest.approx(6 / 7)
