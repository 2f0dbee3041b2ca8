import cv2
import numpy as np
import pytest
import shapely
from shapely import affinity

from annotator.core.errors import InputError
from annotator.core.vision.outline import ClassicalOutliner, OutlinePrompt, SamOutliner, sam
from annotator.core.vision.outline.sam import SamNetwork
from annotator.core.vision.pretrained import ModelMissing
from tests.prerequisites import skip_or_fail


def scene(length, size=(320, 240)):
    """Generated: a dark, tilted fish in noisy water, off centre so that swapped axes would show."""
    x, y = 0.6 * size[0], 0.45 * size[1]
    fish = affinity.rotate(affinity.scale(shapely.Point(x, y).buffer(length / 2), 1, 0.45), 20)
    picture = np.full((*size[::-1], 3), (40, 140, 160), np.uint8)
    cv2.fillPoly(picture, [np.round(shapely.get_coordinates(fish) - 0.5).astype(np.int32)], (70, 50, 40))
    noise = np.random.default_rng(0).integers(0, 10, picture.shape, np.uint8)
    return cv2.GaussianBlur(picture + noise, (0, 0), 1), fish, (x, y)


def overlap(outline, fish):
    found = shapely.Polygon(outline.contour)
    return found.intersection(fish).area / found.union(fish).area


@pytest.fixture(scope="module")
def model():
    try:
        return SamOutliner()
    except ModelMissing as missing:
        skip_or_fail(str(missing))


@pytest.fixture(params=["classical", "model"])
def outliner(request):
    return ClassicalOutliner() if request.param == "classical" else request.getfixturevalue("model")


@pytest.mark.parametrize("length", [40, 900])
def test_a_click_outlines_a_small_or_a_large_fish_in_1080p(outliner, length):
    picture, fish, click = scene(length, (1920, 1080))
    outline = outliner.outline(picture, OutlinePrompt([click]))
    assert overlap(outline, fish) > 0.8
    assert 0.5 < outline.certainty <= 1


@pytest.mark.parametrize("across", [-7, 0, 7])
def test_a_click_on_a_pale_fish_does_not_take_the_water_between_the_reefs(across):
    picture = np.full((240, 320, 3), (150, 240, 240), np.uint8)
    picture[100:] = picture[:, :90] = picture[:, 230:] = (60, 30, 25)
    cv2.ellipse(picture, (160, 40), (11, 7), 0, 0, 360, (150, 228, 230), -1)
    noise = np.random.default_rng(0).integers(0, 15, picture.shape, np.uint8)
    outline = ClassicalOutliner().outline(picture + noise, OutlinePrompt([(160 + across, 40)]))
    assert overlap(outline, affinity.scale(shapely.Point(160, 40).buffer(11), 1, 7 / 11)) > 0.4


def test_a_loose_box_outlines_the_fish_in_it(outliner):
    picture, fish, _ = scene(60)
    left, top, right, bottom = fish.buffer(4).bounds
    assert (
        overlap(outliner.outline(picture, OutlinePrompt(box=(left, top, right - left, bottom - top))), fish)
        > 0.85
    )


def test_more_clicks_add_and_remove_parts(outliner):
    picture, _, (x, y) = scene(60)
    added, removed = (x - 38, y - 12), (x + 20, y + 7)

    def covers(prompt):
        found = shapely.Polygon(outliner.outline(picture, prompt, "parts").contour)
        return [found.contains(shapely.Point(point)) for point in ((x, y), added, removed)]

    assert covers(OutlinePrompt([(x, y)])) == [True, False, True]
    assert covers(OutlinePrompt([(x, y), added])) == [True, True, True]
    assert covers(OutlinePrompt([(x, y), added], [removed])) == [True, True, False]


@pytest.mark.parametrize("prompt", [OutlinePrompt([(-5, 20)]), OutlinePrompt(box=(400, 10, 30, 30))])
def test_a_prompt_off_the_picture_finds_nothing(outliner, prompt):
    assert outliner.outline(scene(60)[0], prompt) is None


def test_only_a_new_or_forgotten_picture_is_encoded(model, monkeypatch):
    picture, _, (x, y) = scene(60, (200, 150))
    embedding, encoded = model._network.encode(cv2.resize(picture, (sam.GLANCE, sam.GLANCE))), []
    monkeypatch.setattr(SamNetwork, "encode", lambda self, square: encoded.append(square) or embedding)
    monkeypatch.setattr(sam, "MAX_CACHED_VIEWS", 2)
    counts = []
    for key, exclude in [
        ("a", []),
        ("a", [(x + 20, y)]),
        ("b", []),
        ("c", []),
        ("a", []),
        (None, []),
        (None, []),
    ]:
        model.outline(picture, OutlinePrompt([(x, y)], exclude), key)
        counts.append(len(encoded))
    assert counts == [1, 1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("seed", range(40))
def test_any_prompt_on_any_picture_gives_a_ring_inside_it_or_nothing(seed):
    rng = np.random.default_rng(seed)
    size = rng.choice([1, 7, 60, 300], 2)
    picture = rng.integers(0, rng.choice([1, 256]), (*size[::-1], 3), np.uint8)
    include, exclude = (rng.choice([0, 0.3, 0.5, 1], (rng.integers(n, 4), 2)) * size for n in (1, 0))
    box = (*rng.uniform(-0.2, 1, 2) * size, *rng.choice([0.01, 3, 1e4], 2)) if seed % 2 else None
    outline = ClassicalOutliner().outline(picture, OutlinePrompt(include.tolist(), exclude.tolist(), box))
    if outline is not None:
        assert len(outline.contour) >= 3
        assert ((outline.contour >= 0) & (outline.contour <= size)).all()
        assert 0 <= outline.certainty <= 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"exclude": [(1, 1)]}, "click on the fish"),
        ({"include": [(1, np.nan)]}, "finite"),
        ({"box": (1, 1, 0, 5)}, "no area"),
        ({"include": [(1, 1)] * 65}, "at most 64"),
    ],
)
def test_a_senseless_prompt_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        OutlinePrompt(**arguments)
