import numpy as np
import pytest

from annotator.core.appearance import DEFAULT_MODEL, available_embedder, descriptors, embedder
from annotator.core.vision import pretrained
from tests.core.appearance.fish import crops
from tests.prerequisites import skip_or_fail


@pytest.fixture(scope="module", params=[None, DEFAULT_MODEL])
def chosen(request):
    try:
        return embedder(request.param)
    except pretrained.ModelMissing as missing:
        skip_or_fail(str(missing))


def test_features_do_not_depend_on_the_batch(chosen):
    images = crops([0, 1, 2, 3] * 5)
    together = chosen.embed(images)
    assert together.dtype == np.float32
    assert chosen.embed([]).shape == (0, together.shape[1])
    np.testing.assert_allclose(chosen.embed(images[18:19])[0], together[18], atol=0.005)


@pytest.mark.parametrize(("shape", "value"), [((1, 1), 0), ((1, 900), 255), ((700, 500), 128)])
def test_blank_and_oddly_shaped_crops_have_features(chosen, shape, value):
    assert np.isfinite(chosen.embed([np.full((*shape, 3), value, np.uint8)])).all()


def test_only_two_aspects_tell_which_way_a_fish_faces():
    image = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    aspects = descriptors.split_aspects(embedder(None).embed([image, image[:, ::-1]]))
    assert [index for index, (a, b) in enumerate(aspects) if not np.allclose(a, b, atol=0.01)] == [4, 5]


@pytest.mark.parametrize(("setting", "told"), [("", True), ("OFF", False)])
def test_without_the_extra_colour_and_texture_serve(monkeypatch, setting, told):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    found, notice = available_embedder(setting)
    assert found.name == embedder(None).name
    assert ("extra is not installed" in notice) == told
