from dataclasses import replace

import numpy as np
import pytest

from annotator.best.selectors import current_version
from annotator.best.services import consolidate_video
from annotator.core.attributes import AttributeRole
from annotator.core.lengths import LengthFigures, StatedLength
from annotator.core.reframing import Reframing
from annotator.core.renumbering import Renumbering
from annotator.lengths import selectors
from annotator.lengths.models import Calibration, Measurement, ProjectRules
from annotator.lengths.selectors import fish_lengths, released_lengths
from annotator.lengths.services import store_imported_lengths
from annotator.lengths.signals import calibration_given, sync_changed
from annotator.projects.attributes import add_preset
from annotator.surveys.tallies import lay_out_samples
from annotator.videos.models import Camera
from annotator.videos.periods import set_periods
from annotator.videos.signals import frames_renumbered, frames_resized
from tests.best.work import submit
from tests.challenges.hosting import release_of
from tests.core.consensus.scenes import swim
from tests.lengths.tank import BREAM, RIG, WRASSE, Tank


@pytest.fixture
def tank(project):
    return Tank(project)


def kept(project, *only, **options):
    return [(each.taxon, round(each.length_mm)) for each in fish_lengths(project, *only, **options).kept]


def faults(project):
    return [each.fault for each in fish_lengths(project).rejected]


def mark(tank, taxon):
    ground_truth = submit(tank.left, "counter", swim(x=160, y=108, dx=0, size=(60, 24), taxon=taxon))
    consolidate_video(tank.left)
    return ground_truth


def test_a_length_follows_its_fish_and_outlives_it(project, tank):
    tank.measure("ann")
    tank.measure("ben", 420, frame=19)
    marked = mark(tank, BREAM)
    assert kept(project) == kept(project, tank.deployment) == kept(project, [tank.left.pk]) == [(BREAM, 410)]
    assert (kept(project, username="Ann"), kept(project, [tank.right.pk])) == ([(WRASSE, 400)], [])
    marked.delete()
    consolidate_video(tank.left)
    assert kept(project) == [(WRASSE, 400), (WRASSE, 420)]


def test_one_persons_lengths_follow_their_own_fish(project, tank):
    tank.measure("ann", frame=9, mark=(5, [190, 120, 0, 0]))
    submit(tank.left, "ann", swim(5, 6, x=191, y=121, dx=0, size=(0, 0), taxon=BREAM), submitted=False)
    assert (kept(project, username="ann"), kept(project)) == ([(BREAM, 400)], [(WRASSE, 400)])


def test_rules_and_calibrations_reach_every_length_but_a_releases(project, admin, tank):
    tank.measure("ann")
    mark(tank, WRASSE)
    release, before = release_of(admin, [current_version(tank.left)], "First"), fish_lengths(project)
    tank.pair.calibration = Calibration.objects.create(project=project, geometry=RIG.scaled(1.5).to_json())
    calibration_given.send(tank.pair)
    assert kept(project) == [(WRASSE, 600)]
    ProjectRules.objects.create(project=project, max_range_mm=2500)
    assert (kept(project), faults(project)) == ([], ["Range is over 2,500 mm"])
    assert released_lengths(release) == before


def test_swapped_cameras_reject_a_length_until_they_are_swapped_back(project, tank):
    tank.measure("ann")
    for expected in ([selectors.NO_MEETING], []):
        tank.pair.left, tank.pair.right = tank.pair.right, tank.pair.left
        calibration_given.send(tank.pair)
        assert faults(project) == expected


def test_a_changed_sync_rejects_a_length_until_it_is_changed_back(project, tank):
    tank.measure("ann")
    for tank.sync.other_frame, expected in ((12, [selectors.OUT_OF_SYNC]), (10, [])):
        tank.sync.save()
        sync_changed.send(tank.deployment)
        assert faults(project) == expected


def test_a_length_is_in_the_counted_cameras_sample(project, tank):
    tank.measure("ann", frame=50)
    set_periods(tank.deployment, [("First", 0, 1), ("Second", 1, None)])
    assert [len(fish_lengths(project).of_sample(each)) for each in lay_out_samples(project)] == [0, 1]
    Camera.objects.update(counted=False)
    Camera.objects.filter(name="Right").update(counted=True)
    assert [(each.video, each.frame) for each in fish_lengths(project).kept] == [(tank.right.pk, 60)]


def test_a_length_outlives_the_other_cameras_footage(project, tank):
    tank.measure("ann")
    tank.right.delete()
    assert kept(project) == [(WRASSE, 400)]


def test_imported_lengths_keep_their_numbers_and_replace_the_last_import(project, video, annotator):
    stage = add_preset(project, AttributeRole.LIFE_STAGE).choices[0][1]
    school = StatedLength(7, WRASSE, LengthFigures(102.1, 1371.1, 0.7, 1.6), number=12, stage=stage)
    point = StatedLength(7, BREAM, LengthFigures(None, 979.6, 0.7), points=((4, 5),))
    for batch in ([school], [point], [school, replace(school, figures=LengthFigures(90, 9000))]):
        store_imported_lengths(video, annotator, batch)
    found = fish_lengths(project)
    assert [(each.taxon, each.length_mm, each.range_mm, each.number, each.stage) for each in found.kept] == [
        (WRASSE, 102.1, 1371.1, 12, stage),
        (BREAM, None, 979.6, 1, ""),
    ]
    assert len(found.rejected) == 1


def test_imported_lengths_move_with_their_footage(video, annotator):
    stated = StatedLength(7, None, LengthFigures(100), points=((10, 20), (30, 20)), box=(10, 15, 20, 10))
    store_imported_lengths(video, annotator, [stated])
    frames_resized.send(video, Reframing.between((160, 120), (320, 240)))
    frames_renumbered.send(video, Renumbering(np.maximum(np.arange(100) - 2, 0), 98))
    row = Measurement.objects.get()
    assert (row.frame, row.mark_frame, row.points, row.mark) == (5, 5, [[20, 40], [60, 40]], [20, 30, 40, 20])
