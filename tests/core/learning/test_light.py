from dataclasses import replace

import numpy as np
import pytest

from annotator.core import learning
from annotator.core.annotation import Annotation, Coverage, Scope
from annotator.core.errors import InputError
from annotator.core.learning import Example, LabelledCrop
from annotator.core.learning.light import LightModel
from annotator.core.metrics.scores import Pair, score
from annotator.core.video import Footage
from annotator.core.vision.detection import at_least, detect, stitch
from tests.learning.shoal import BLUE, FRAMES, YELLOW, fish, write_clip


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    clips = {seed: Footage.of(write_clip(folder / f"{seed}.mp4", seed)) for seed in range(3)}
    return [Example(str(n), clip, Annotation(fish(n), Coverage.whole(FRAMES))) for n, clip in clips.items()]


@pytest.fixture(scope="module")
def model(examples):
    return learning.fit(examples[:2], kind="light")


def scores(example, found):
    return score([Pair("", example.annotation, at_least(found.annotation))])


def test_it_drops_what_people_leave_unmarked_and_names_the_rest(examples, model, tmp_path):
    unseen = examples[2]
    learning.save(model, tmp_path / "model")
    assert scores(unseen, detect(unseen.footage)).precision < 0.75
    assert scores(unseen, learning.load(tmp_path / "model").detect(unseen.footage)).with_species.f1 > 0.9


def test_species_outlive_the_joining_of_stretches(examples, model):
    halves = [model.detect(examples[2].footage, *half) for half in ((0, 15), (15, FRAMES))]
    assert sorted(track.taxon for track in at_least(stitch(halves).annotation).tracks) == [
        YELLOW,
        BLUE,
    ]


def test_a_fish_is_unknown_if_no_species_is_likelier_than_not(examples, model):
    torn = LightModel(("A", "B", "C"), model.keeper, model.namer[[1, 1, 1]])
    assert [each.taxon for each in at_least(torn.detect(examples[2].footage).annotation).tracks] == [None] * 2


def test_silence_outside_the_scope_teaches_nothing_and_crops_add_species(examples):
    yellow = replace(examples[0].annotation, tracks=fish(0)[:1], scope=Scope.LISTED, scope_taxa={YELLOW})
    crop = LabelledCrop(np.full((30, 40, 3), 200, np.uint8), "Zebrasoma scopas")
    model = learning.fit([replace(examples[0], annotation=yellow)], [crop], kind="light")
    assert model.species == (YELLOW, "Zebrasoma scopas")
    assert scores(examples[2], model.detect(examples[2].footage)).recall > 0.9


@pytest.mark.parametrize("spoil", [lambda w: w[:-1], lambda w: w * 1e300])
def test_weights_that_are_not_its_own_are_refused(model, spoil):
    with pytest.raises(InputError, match="not a Shoalmark model"):
        LightModel.restore(model.species, {"keeper": spoil(model.keeper), "namer": model.namer})
