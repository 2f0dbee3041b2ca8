from datetime import UTC, datetime, timedelta
from itertools import accumulate
from random import Random

import pytest

from annotator.core.survey.placing import (
    FileSpan,
    MovedFootage,
    follow_pictures,
    gaps_before,
    move_with_followers,
    place_camera_files,
)

NOON = datetime(2024, 6, 8, 12, tzinfo=UTC)


def new(recording=1, length=10, after=None):
    return FileSpan(0, recording, length, None if after is None else NOON + timedelta(seconds=after))


def at(offset, *, span=10, fixed=False, **file):
    return new(**file)._replace(offset=offset, span=span, fixed=fixed)


def numbered(files):
    return [file._replace(id=number) for number, file in enumerate(files)]


PLACES = {
    "no files": ([], []),
    "chapters are joined": ([new(), new(), new(2)], [0, 10, 20]),
    "chapters are joined whatever their times": ([new(after=0), new(after=0), new(after=500)], [0, 10, 20]),
    "a pause counts from the first chapter": ([new(after=0), new(after=0), new(2, after=60)], [0, 10, 60]),
    "times never make an overlap": ([new(after=0), new(2, after=4)], [0, 10]),
    "a rounded time is no pause": ([new(length=9.4, after=0), new(2, after=10)], [0, 9.4]),
    "the holes of deleted files stay": ([at(10), at(30)], [10, 30]),
    "a missing chapter makes room": ([at(0), new(), at(10), at(20, recording=2)], [0, 10, 20, 30]),
    "a chapter fills its hole": ([at(0), new(), at(20)], [0, 10, 20]),
    "a hole moves with its recording": ([new(0), at(0), at(20)], [0, 10, 30]),
    "a pause takes up a new chapter": ([at(0, after=0), new(), at(60, recording=2, after=60)], [0, 10, 60]),
    "an earlier recording": (
        [new(0, after=-100), at(0, after=0), at(60, recording=2, after=60)],
        [0, 100, 160],
    ),
    "a chapter leads up to the next": ([new(), at(20)], [10, 20]),
    "a first chapter whose length is a guess": ([new(length=9.98), at(10)], [0, 10]),
    "no room before a fixed place": ([new(), at(0, fixed=True)], [-10, 0]),
    "a fixed place stays": ([at(0), new(), at(15, fixed=True)], [0, 10, 15]),
    "stored order outlasts the rules": ([at(10), at(0), new()], [20, 0, 10]),
    "a file is shorter than guessed": ([at(0, length=4), at(10), at(20), at(90)], [0, 4, 14, 84]),
    "another recording is not pulled in": ([at(0, length=4), at(50, recording=2)], [0, 50]),
    "lengths were unknown": ([at(0, span=0), at(0, span=0, length=0)], [0, 10]),
}


@pytest.mark.parametrize(("files", "offsets"), PLACES.values(), ids=PLACES)
def test_files_are_placed(files, offsets):
    places = place_camera_files(numbered(files))
    assert [places[number] for number in range(len(files))] == pytest.approx(offsets)


@pytest.mark.parametrize("seed", range(30))
def test_the_order_of_arrival_and_wrong_guesses_leave_no_trace(seed):
    random = Random(seed)
    lengths = [random.uniform(2, 900) for _ in range(8)]
    recordings = sorted(random.randrange(3) for _ in lengths)
    files, events = {}, random.sample([*range(8)] * 2, 16)  # each file arrives, and later is measured
    for number in events:
        if number in files:
            files[number] = files[number]._replace(length=lengths[number])
        else:
            files[number] = FileSpan(number, recordings[number], lengths[number] * random.choice([0, 1, 1.1]))
        places = place_camera_files([files[each] for each in sorted(files)])
        files = {each: file._replace(offset=places[each], span=file.length) for each, file in files.items()}
    assert [files[number].offset for number in range(8)] == pytest.approx([0, *accumulate(lengths[:-1])])


@pytest.mark.parametrize(
    ("moves", "offsets"),
    [
        ({}, [0, 10, 20, 50]),
        ({1: 15}, [0, 15, 25, 50]),
        ({0: 100}, [100, 110, 120, 50]),
        ({0: 10, 1: 0}, [10, 0, 20, 50]),
    ],
)
def test_files_that_run_on_from_a_moved_one_go_along(moves, offsets):
    places = move_with_followers(numbered([at(0), at(10), at(20), at(50)]), moves)
    assert [places[number] for number in range(4)] == offsets


@pytest.mark.parametrize(
    ("period", "moved"),
    [
        ((2, 10), (2, 10)),
        ((2, 15), (2, 20)),
        ((10, 20), (15, 25)),
        ((12, 3612), (17, 3617)),
        ((None, 15), (None, 20)),
        ((12, None), (17, None)),
        ((None, None), (None, None)),
        ((15, 25), (15, 25)),
    ],
)
def test_a_period_stays_on_its_pictures(period, moved):
    footage = [MovedFootage(0, 10, 0), MovedFootage(10, 20, 5), MovedFootage(20, 30, -20)]
    assert follow_pictures(*period, footage) == moved


def test_pauses_and_overlaps_are_found():
    assert gaps_before([]) == []
    assert gaps_before([(5, 10), (15.001, 9.999), (30, 10), (36, 1)]) == [0, 0, 5, -4]
