import pytest
from django.urls import reverse
from django.utils import timezone

from annotator.behaviours import classifiers, datasets
from annotator.behaviours.events import judge_event
from annotator.behaviours.models import Classifier, Dataset, Event, EventState
from annotator.core.annotation import Annotation, Track
from annotator.core.behaviour.rules import Rule
from annotator.core.progress import no_progress
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruthKind
from annotator.jobs.models import Job
from tests.challenges import hosting
from tests.factories import make_video

SPECIES = "Dascyllus reticulatus"
ABREAST, PARTING, OTHER_SPECIES, LATER = 0, 100, 200, 300  # the frames on which each pair starts
FRAMES = 30


def pair(start, speeds, taxon=SPECIES):
    frames = range(FRAMES)
    return [
        Track.of([start + n for n in frames], [[150 + speed * n, y, 24, 10] for n in frames], taxon=taxon)
        for speed, y in zip(speeds, (50, 80), strict=True)
    ]


def filmed(project, name):
    video = make_video(project, name, frame_count=400)
    tracks = [
        *pair(ABREAST, (2, 2)),
        *pair(PARTING, (4, -4)),
        *pair(OTHER_SPECIES, (2, 2), "Amphiprion clarkii"),
        *pair(LATER, (2, 2)),
    ]
    store.publish_ground_truths(
        [
            store.write_ground_truth(
                video, Annotation(tuple(tracks)), author=None, kind=GroundTruthKind.DETECTED
            )
        ]
    )
    return video


def saved(dataset, videos, label="Pairing"):
    verdicts = {
        (video.pk, start, start + FRAMES): start != PARTING
        for video in videos
        for start in (ABREAST, PARTING, LATER)
    }
    rule = Rule("pair", SPECIES)
    return datasets.save_dataset(
        dataset, label=label, rule=rule, source="detector", sampling={}, verdicts=verdicts
    )


@pytest.fixture
def press(client, expert, run_jobs):
    """Press one of a dataset's buttons, let the job run, and read the page."""
    client.force_login(expert)

    def act(button, dataset):
        client.post(reverse(f"classifiers:{button}", args=[dataset.pk]))
        run_jobs()
        return client.get(dataset.get_absolute_url())

    return act


def test_too_few_samples_start_no_job_and_say_how_many_are_needed(project, press):
    dataset = saved(Dataset(project=project), [filmed(project, "only")])
    assert (
        "5 accepted samples from 2 or more recordings (this dataset has 2 from 1)"
        in press("train", dataset).text
    )
    assert "Train the classifier before detecting" in press("detect", dataset).text
    assert not Job.objects.exists()


def test_training_is_tested_on_other_videos_and_detects_where_rule_and_hmm_agree(
    client, project, expert, press
):
    videos = [filmed(project, name) for name in "abc"]
    dataset, fresh = saved(Dataset(project=project), videos), filmed(project, "fresh")

    page = press("train", dataset).text
    classifier = Classifier.objects.get()
    errors = {way: (each["missed"], each["false_alarms"]) for way, each in classifier.outcomes.items()}
    # The rule takes the parting pair, and the HMM takes the other species, which moves alike.
    assert errors == {"rule": (0, 1), "hmm": (0, 1), "both": (0, 0), "nothing": (2, 0)}
    assert all(way in page for way in ("Rule alone", "HMM alone", "Rule and HMM", "1.875"))

    assert "Review 4 events" in press("detect", dataset).text
    assert [(event.start, len(event.fish)) for event in fresh.events.all()] == [(ABREAST, 2), (LATER, 2)]
    assert not Event.objects.filter(video__in=classifier.videos).exists()

    judge_event(fresh.events.first(), EventState.DISMISSED, expert)
    filmed(project, "later")
    page = press("detect", saved(dataset, videos, "PAIRING"))
    assert "Review 5 events" in page.text
    assert page.context["stale"] is False
    assert set(Event.objects.values_list("label", flat=True)) == {"Pairing"}
    review = client.get(reverse("events:review", args=[project.pk]), {"label": "PAIRING"})
    assert review.context["props"]["label"] == "Pairing"

    assert "Out of date" in client.get(saved(dataset, [*videos, fresh]).get_absolute_url()).text


def test_the_parts_of_one_recording_are_all_trained_on_or_all_tested_on(project, press):
    north, south = ([filmed(project, f"{dive}_part{n}") for n in (1, 2, 3)] for dive in ("north", "south"))
    press("train", saved(Dataset(project=project), north + south))
    classifier = Classifier.objects.get()
    assert classifier.videos in ([video.pk for video in north], [video.pk for video in south])
    assert [classifier.counts[side]["videos"] for side in ("training", "test")] == [3, 3]


def test_the_chapters_of_a_single_recording_are_not_enough_to_train(project, press):
    chapters = [filmed(project, name) for name in ("GOPR0042", "GP010042", "GP020042")]
    page = press("train", saved(Dataset(project=project), chapters)).text
    assert "5 accepted samples from 2 or more recordings (this dataset has 6 from 1)" in page
    assert not Job.objects.exists()


def test_a_dataset_deleted_before_its_turn_fails_the_job_in_words(client, project, expert, run_jobs):
    dataset = saved(Dataset(project=project), [filmed(project, name) for name in "abc"])
    client.force_login(expert)
    client.post(reverse("classifiers:train", args=[dataset.pk]))
    dataset.delete()
    run_jobs()
    assert Job.objects.get().error == "The dataset has been deleted."


def test_nothing_is_learnt_from_an_open_challenges_test_videos(project, admin):
    challenge = hosting.fish_challenge(project, admin)
    videos = [filmed(project, name) for name in "abcd"]
    tested = challenge.entries.filter(in_test=True).first().released
    tested.video = videos[0]
    tested.save()
    dataset = saved(Dataset(project=project), videos)
    classifier = classifiers.train_classifier(dataset, no_progress)
    assert videos[0].pk not in classifier.videos
    assert sum(each["videos"] for each in classifier.counts.values()) == 3
    assert "open challenge" in classifiers.describe_shortfall(
        saved(Dataset(project=project), videos[:3], "Few")
    )
    project.challenges.update(deadline=timezone.now())
    assert classifier.fingerprint != classifiers.dataset_fingerprint(dataset)
