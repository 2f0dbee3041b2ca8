"""The network, on a generated scene with a dark fish and a yellow one."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from annotator.core import learning
from annotator.core.annotation import Annotation, Coverage, Track
from annotator.core.errors import InputError
from annotator.core.geometry.boxes import iou
from annotator.core.learning import Example, LabelledCrop
from annotator.core.learning.model import ModelFile, write_model_file
from annotator.core.metrics.scores import Pair, score
from annotator.core.stills import FootageKind, FrameSizes
from annotator.core.stills.footage import StillsFootage
from annotator.core.video import Footage
from annotator.core.vision import pretrained
from annotator.core.vision.detection import at_least
from annotator.core.vision.detection.background import Foreground
from annotator.core.vision.detection.tracks import FrameSighting
from tests.core.video.clips import make_clip
from tests.learning.shoal import photograph
from tests.prerequisites import skip_or_fail

torch = pytest.importorskip("torch", reason="the ai extra is not installed")

from annotator.core.learning.network import layers, samples, training, version_1  # noqa: E402
from annotator.core.learning.network.finding import NO_OUTLINE, merge_cell_boxes, rough_track  # noqa: E402
from annotator.core.learning.network.judging import judge_tracks, likeliest_species  # noqa: E402

FRAMES = 24
COLOURS = {"Dark fish": (40, 30, 20), "Yellow fish": (240, 220, 40)}


def film(path, seed, rows=(20, 70), size=(162, 114)):
    """The size is no multiple of the network's cells."""
    noise = np.random.default_rng(seed).normal(0, 90, size[::-1])
    seabed = (cv2.GaussianBlur(noise, (0, 0), 2)[..., None] + [70, 140, 150]).astype(np.uint8)
    pictures, tracks = [seabed.copy() for _ in range(FRAMES)], []
    for (taxon, colour), y in zip(COLOURS.items(), rows, strict=True):
        boxes = [(5 + 5 * frame, y, 33, 21) for frame in range(FRAMES)]
        for picture, (x, *_) in zip(pictures, boxes, strict=True):
            cv2.ellipse(picture, (x + 16, y + 10), (16, 10), 0, 0, 360, colour, -1)
        tracks.append(Track.of(range(FRAMES), boxes, taxon=taxon))
    footage = Footage.of(make_clip(path, pictures, options={"preset": "ultrafast", "crf": "15"}))
    return Example(path.name, footage, Annotation(tuple(tracks), Coverage.whole(FRAMES)))


def changed(example, **fields):
    return replace(example, annotation=replace(example.annotation, **fields))


def f1(model, example):
    run = at_least(model.detect(example.footage).annotation)
    return score([Pair("clip", example.annotation, run)]).with_species.f1


@pytest.fixture(scope="module")
def backbone():
    try:
        return pretrained.locate_model(learning.BACKBONE)
    except pretrained.ModelMissing as missing:
        skip_or_fail(str(missing))


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    return film(tmp_path_factory.mktemp("taught") / "a.mp4", seed=0)


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    return film(tmp_path_factory.mktemp("unseen") / "b.mp4", seed=1, rows=(80, 35))


@pytest.fixture(scope="module")
def reported():
    return []


@pytest.fixture(scope="module")
def model(backbone, taught, reported):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "WINDOWS", ((6, 64),))
        patch.setattr(training, "VIEWS", 8)
        return learning.fit([taught], (), lambda share, message="": reported.append(share), effort=0.08)


def test_it_finds_and_names_the_fish_of_another_video(model, unseen):
    assert model.species == tuple(COLOURS)
    assert f1(model, unseen) > 0.9


def test_progress_rises_to_the_end(model, reported):
    assert (np.diff(reported) > -1e-9).all()
    assert reported[-1] == 1


def test_it_moves_to_a_machine_without_bfloat16(model, unseen, tmp_path, monkeypatch):
    learning.save(model, tmp_path / "model")
    monkeypatch.setattr(pretrained, "fast_dtype", lambda: torch.float32)
    assert f1(learning.load(tmp_path / "model"), unseen) > 0.9


def test_it_learns_without_bfloat16_or_names(backbone, taught, tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "fast_dtype", lambda: torch.float32)
    monkeypatch.setattr(training, "WINDOWS", ((2, 64),))
    nameless = changed(taught, tracks=tuple(replace(each, taxon=None) for each in taught.annotation.tracks))
    learning.save(learning.fit([nameless], effort=0), tmp_path / "model")
    loaded = learning.load(tmp_path / "model")
    assert loaded.species == ()
    assert loaded.detect(taught.footage, 2, 5).annotation.coverage.ranges == ((2, 5),)


@pytest.mark.parametrize("fault", ["a species more", "no species", "an array fewer"])
def test_arrays_that_are_not_its_own_are_refused(model, tmp_path, fault):
    species = {"a species more": (*model.species, "Third"), "no species": ()}.get(fault, model.species)
    arrays = dict(list(model.arrays().items())[fault == "an array fewer" :])
    write_model_file(ModelFile("network", species, arrays), tmp_path / "model")
    with pytest.raises(InputError, match="model: it is damaged"):
        learning.load(tmp_path / "model")


def test_another_backbone_is_refused(backbone, taught, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    write_model_file(ModelFile("network", (), {"other": np.zeros(3)}), tmp_path / "model.safetensors")
    with pytest.raises(InputError, match="not timm's ResNet-18"):
        learning.fit([taught], effort=0, backbone=str(tmp_path))


@pytest.mark.parametrize(
    "fields", [{"tracks": ()}, {"coverage": Coverage()}, {"tracks": (Track.of([3], [50, 50, 0, 0]),)}]
)
def test_with_no_box_in_view_there_is_nothing_to_learn(backbone, taught, fields):
    with pytest.raises(InputError, match="no boxes to learn from"):
        learning.fit([changed(taught, **fields)], effort=0)


def test_only_covered_frames_with_no_bare_click_are_taught(taught):
    tracks = (*taught.annotation.tracks, Track.of([3], [50, 50, 0, 0]))
    example = changed(taught, tracks=tracks, coverage=Coverage.of([(2, 5), (FRAMES, FRAMES + 9)]))
    scenes = samples.draw_scenes([example], 100, np.random.default_rng(0), learning.no_progress)
    assert [scene.boxes[0, 0] for scene in scenes] == [15, 25]


def test_empty_water_does_not_swamp_a_few_fish():
    empty = np.arange(1000) >= 10
    weights = samples.limit_empty_weight(np.ones(1000), empty)
    assert weights[empty].sum() == pytest.approx(5)


def test_a_rare_species_from_crops_is_drawn_and_counts_for_more(taught):
    crops = [LabelledCrop(np.zeros((9, 40, 3), np.uint8), "Rare fish")]
    patches = samples.draw_patches([taught], crops, 100, np.random.default_rng(0), learning.no_progress)
    weights = {patch.taxon: patch.weight for patch in patches}
    assert weights["Rare fish"] > 5 * weights["Dark fish"]


@pytest.mark.parametrize("seed", range(8))
def test_a_window_keeps_its_box_and_motion_on_the_fish(seed):
    picture, motion = np.zeros((240, 320, 3), np.uint8), np.zeros((120, 160, 4), np.uint8)
    picture[100:130, 60:110] = motion[50:65, 30:55] = 255
    scene = samples.TrainingScene(picture, motion, np.array([[60.0, 100, 50, 30]]))
    shown = training.random_window(scene, 256, np.random.default_rng(seed))
    for image, scale in ((shown.picture[..., 0], 1), (shown.motion[..., 3], 2)):
        lit = np.array(cv2.boundingRect(np.uint8(image > (int(image.max()) + int(image.min())) / 2)))
        assert iou(lit * scale, shown.boxes[0]) > 0.88


def test_every_fish_gets_cells_however_small():
    wanted = training.cell_targets(np.array([[14.0, 14, 4, 4], [20, 20, 40, 40]]), 64)
    owned = wanted[wanted[:, 4] > 0]
    assert np.unique(owned[:, :4], axis=0).tolist() == [[14, 14, 18, 18], [20, 20, 60, 60]]
    assert owned[:, 4].sum() == pytest.approx(2)


def test_cells_that_saw_one_fish_give_one_box():
    corners = np.array([[10, 10, 30, 30], [12, 10, 32, 30], [90, 0, 120, 20], [50, 50, 60, 60.0]])
    boxes, scores = merge_cell_boxes(corners, np.array([0.8, 0.8, 0.5, 0.01]), (100, 100))
    assert np.allclose(boxes, [[11, 10, 20, 20], [90, 0, 10, 20]])
    assert scores.tolist() == [0.8, 0.5]


@pytest.mark.parametrize(("stride", "first", "last"), [(2, 5, 13), (4, 10, 26), (5, 13, 32)])
def test_skipped_frames_are_filled_in(stride, first, last):
    chain = [
        FrameSighting(step, np.array([stride * step, 20.0, 30, 40]), NO_OUTLINE, np.zeros(3), 3)
        for step in (3, 4, 5, 6)
    ]
    track = rough_track(chain, stride, (640, 480), (640, 480))
    assert track.frames.tolist() == list(range(first, last + 1))
    assert np.allclose(track.boxes[:, 0], track.frames.clip(3 * stride, 6 * stride), atol=1)


@pytest.mark.parametrize(
    ("odds", "frames", "likely"),
    [
        ([-2.5] * 3 + [2] * 6 + [-2.5] * 3, range(3, 9), True),
        ([2] * 4 + [-2] * 2 + [2] * 4, range(10), True),
        ([2] * 4 + [-2.5] * 5 + [2] * 4, [0, 1, 2, 3, 9, 10, 11, 12], True),
        ([-1] * 8, range(8), False),
        ([1], [0], False),
    ],
)
def test_a_track_holds_the_frames_on_which_its_fish_is_clear(odds, frames, likely):
    box = np.array([10.0, 20, 30, 40])
    chain = [FrameSighting(step, box, NO_OUTLINE, np.zeros(3), each) for step, each in enumerate(odds)]
    track = version_1.unjudged_track(chain, 1, (320, 240), (640, 480))
    assert track.frames.tolist() == list(frames)
    assert np.allclose(track.boxes, 2 * box)
    assert (track.certainty.mean() >= 0.5) == likely


@pytest.mark.parametrize(
    ("belief", "taxon"), [([0.1, 0.8, 0.1], "b"), ([0.4, 0.3, 0.3], None), ([0.6, 0.4], None), ([1], "a")]
)
def test_a_doubtful_fish_has_no_name(belief, taxon):
    assert likeliest_species(np.array(belief), "abc"[: len(belief)]) == taxon


@pytest.mark.parametrize(("belief", "taxon"), [(0.7, None), (0.76, "b")])
def test_a_namer_of_version_1_keeps_its_stricter_threshold(taught, belief, taxon):
    namer = layers.SpeciesNamer(2).eval().requires_grad_(False)
    namer.out[-1].weight.zero_()
    namer.out[-1].bias.data = torch.tensor([1 - belief, belief]).log()
    named = version_1.name_tracks(namer, "ab", taught.footage, taught.annotation.tracks, learning.no_progress)
    assert [track.taxon for track in named] == [taxon] * 2


@pytest.mark.parametrize("rate", [25, 50])
def test_the_judge_moves_loose_boxes_onto_the_fish(model, unseen, rate, monkeypatch):
    monkeypatch.setattr(type(unseen.footage), "rate", rate)
    fish = unseen.annotation.tracks[1].take(slice(2, 21))
    loose = replace(fish, boxes=fish.boxes + np.array([5, 0, 0, 0]), certainty=np.full(len(fish), 0.9))
    judge = layers.inference_copy(model._networks["judge"])
    (track,) = judge_tracks(judge, model.species, unseen.footage, [loose], learning.no_progress)
    assert track.frames.tolist() == fish.frames.tolist()
    assert iou(track.boxes, fish.boxes).min() > iou(loose.boxes, fish.boxes).max()


def test_it_learns_and_detects_within_the_limits_of_apples_gpu(backbone, taught, monkeypatch):
    """On the CPU, as a stand-in: no float64 anywhere, and no batch normalisation with channels last."""
    faults, called = set(), set()

    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            result = function(*args, **kwargs or {})
            called.add(function.__name__)
            doubles = any(getattr(each, "dtype", None) == torch.float64 for each in (*args, result))
            if doubles or (function.__name__ == "batch_norm" and not args[0].is_contiguous()):
                faults.add(function.__name__)
            return result

    monkeypatch.setattr(pretrained, "fast_dtype", lambda: torch.float32)
    monkeypatch.setattr(pretrained, "fast_layout", lambda: torch.contiguous_format)
    monkeypatch.setattr(training, "WINDOWS", ((2, 64),))
    monkeypatch.setattr(training, "VIEWS", 4)
    with Watch():
        learning.fit([taught], effort=0).detect(taught.footage, 2, 5)
    assert {"batch_norm", "cross_entropy", "masked_scatter"} <= called
    assert faults == set()


def photographs(seeds, zoom=1):
    pictures, fish = zip(*(photograph(seed, frame) for frame, seed in enumerate(seeds)), strict=True)
    sizes = FrameSizes([np.multiply(picture.shape[1::-1], zoom) for picture in pictures])

    def decode(frame, size):
        return cv2.resize(pictures[frame], size or sizes.at(frame))

    footage = StillsFootage(FootageKind.SET, len(pictures), sizes, 1, seeds, decode)
    tracks = tuple(replace(track, boxes=track.boxes * zoom) for own in fish for track in own)
    return Example("photographs", footage, Annotation(tracks, Coverage.whole(len(pictures))))


def test_a_network_that_learned_from_a_set_searches_sets_and_ignores_motion(backbone, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "WINDOWS", ((6, 64),))
    monkeypatch.setattr(training, "VIEWS", 8)
    learning.save(learning.fit([photographs(range(20), zoom=3)], effort=0.1), tmp_path / "model")
    model, unseen = learning.load(tmp_path / "model"), photographs(range(20, 26), zoom=3)
    assert model.searches_sets and f1(model, unseen) > 0.8
    assert {len(track) for track in model.detect(unseen.footage).annotation.tracks} == {1}
    assert not model.arrays()["finder.motion.0.conv.weight"].any()


def test_a_network_that_learned_from_video_finds_fish_in_stills(model, unseen):
    pictures = [picture for _, picture in unseen.footage.read()]
    stills = StillsFootage(FootageKind.SET, FRAMES, unseen.footage.sizes, 1, "", lambda n, size: pictures[n])
    assert f1(model, replace(unseen, footage=stills)) > 0.8


def test_it_finds_fish_where_no_background_can_be_made(model, unseen, monkeypatch):
    monkeypatch.setattr(Foreground, "spoilt", True)
    assert f1(model, unseen) > 0.8


@pytest.mark.parametrize(("sides", "shrink"), [([30] * 9 + [10], 2), ([30] * 7 + [10] * 3, 1)])
def test_small_fish_are_searched_for_at_the_full_working_size(sides, shrink):
    boxes = np.array([[0.0, 0, side, side] for side in sides])
    assert training.choose_shrink([samples.TrainingScene(np.empty(0), np.empty(0), boxes)]) == shrink


def test_frames_with_a_rare_species_are_shown_more(taught):
    dark, yellow = taught.annotation.tracks
    example = changed(taught, tracks=(dark, yellow.take(slice(6))))
    scenes = samples.draw_scenes([example], 100, np.random.default_rng(0), learning.no_progress)
    assert [scene.rarity for scene in scenes] == [2] * 6 + [1] * 18


def test_a_candidate_keeps_its_true_box_on_the_fish(taught):
    scene = samples.draw_scenes([taught], 100, np.random.default_rng(0), learning.no_progress)[10]
    loose, water = scene.boxes[1] + [4, -2, 3, 3], np.array([120.0, 5, 20, 20])
    fish, alarm = samples.cut_candidates([scene], [np.array([loose, water])])
    assert not training.random_candidate(alarm, np.random.default_rng(0))[1].any()
    for seed in range(6):
        view, target = training.random_candidate(fish, np.random.default_rng(seed))
        yellow = cv2.boundingRect(np.uint8(view[..., 0] > 2.0 * view[..., 2]))
        assert iou(np.array(yellow), np.append(target[:2], target[2:4] - target[:2])) > 0.8


def test_a_file_of_version_1_still_detects_and_names(taught, tmp_path, monkeypatch):
    """Its weights are made up: every cell sees a fish, which is always of the second species."""
    finder, namer = layers.FishFinder(), layers.SpeciesNamer(2)
    finder.out.bias.data[0] = namer.out[-1].bias.data[1] = 9
    networks = layers.fuse_batch_norms(torch.nn.ModuleDict({"finder": finder, "namer": namer}))
    arrays = {name: each.numpy() for name, each in networks.state_dict().items()}
    assert (len(arrays), sum(each.size for each in arrays.values())) == (
        85,
        5_867_688,
    )  # as release e5ff211 wrote
    with monkeypatch.context() as patch:
        patch.setattr("annotator.core.learning.model.VERSION", 1)
        write_model_file(ModelFile("network", ("a", "b"), arrays), tmp_path / "model")
    model = learning.load(tmp_path / "model")
    pictures = [picture for _, picture in taught.footage.read(range(3))]
    short = Footage.of(make_clip(tmp_path / "short.mp4", pictures))
    assert {track.taxon for track in at_least(model.detect(short).annotation).tracks} == {"b"}
    with pytest.raises(InputError, match="unrelated"):
        model.detect(photographs(range(2)).footage)
