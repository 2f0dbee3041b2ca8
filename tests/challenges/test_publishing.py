from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotator.challenges.models import Challenge, Run
from tests.challenges import hosting
from tests.challenges.hosting import (
    COMMON,
    act,
    client_of,
    downloaded,
    draft,
    joined,
    labelled,
    publish,
    release_of,
)
from tests.core.consensus.scenes import swim


def groups(challenge):
    found = {}
    for entry in challenge.entries.all():
        found.setdefault((entry.group, entry.in_test), []).append(entry.path)
    return sorted(found.values())


def test_a_recording_a_copy_and_a_day_are_never_on_both_sides(project, admin):
    day = {"recorded_at": datetime(2024, 6, 8, 9, tzinfo=UTC)}
    fields = {"a#201108200950_1": {}, "a#201108200950_2": {}, "copy": {"fingerprint": "f"}}
    fields |= {"original": {"fingerprint": "f"}, "dawn": day, "dusk": day}
    for name, other_day in [("copy", 9), ("original", 10)]:  # or they would count on from the files before
        fields[name]["recorded_at"] = datetime(2024, 6, other_day, tzinfo=UTC)
    release = release_of(admin, [labelled(project, n, swim(taxon=COMMON), **f) for n, f in fields.items()])
    recordings = [["a#201108200950_1", "a#201108200950_2"], ["copy", "original"]]
    assert groups(draft(admin, release)) == [*recordings, ["dawn", "dusk"]]
    assert groups(draft(admin, release, keep="recording")) == [*recordings, ["dawn"], ["dusk"]]
    url = reverse("challenges:new-fish", args=[release.pk])
    assert "cannot be split" in client_of(admin).post(url, hosting.terms(keep="deployment")).text


def test_the_downloads_hold_videos_and_only_the_training_labels(challenge):
    client = joined(challenge)
    training, test = (downloaded(client, challenge, side) for side in ("training", "test"))
    shared = {"README.txt", "species.csv", "videos.csv"}
    assert set(training) == shared | {"videos/seen.mp4", "labels/seen.xml"}
    assert training["labels/seen.xml"].count(COMMON) == 20
    assert "videos/seen.mp4,100,320,240,0-99" in training["videos.csv"]
    assert set(test) == shared | {
        "videos/hidden.mp4",
        "videos/empty.mp4",
        "empty-run/hidden.xml",
        "empty-run/empty.xml",
    }
    assert test["empty-run/hidden.xml"].replace("hidden", "empty") == test["empty-run/empty.xml"]


def test_a_split_with_nothing_to_score_is_not_published(project, admin):
    versions = [labelled(project, "fish", swim(taxon=COMMON)), labelled(project, "water")]
    challenge = draft(admin, release_of(admin, versions), trained_only=True)
    assert "No species is on both sides" in publish(admin, challenge)
    act(admin, challenge, "move", group=0, to_test=False)
    assert "No test video has a named fish" in publish(admin, challenge)
    assert not challenge.published


def test_a_published_split_stays_and_no_other_challenge_gives_its_labels_out(challenge, admin):
    assert "cannot change" in act(admin, challenge, "move", group=1, to_test=False)
    second = draft(admin, challenge.release, percent=5)
    assert sorted(second.entries.filter(in_test=True).values_list("path", flat=True)) == ["empty", "hidden"]
    act(admin, second, "move", group=second.entries.get(path="empty").group, to_test=False)
    assert "Another challenge hides the labels of empty" in publish(admin, second)
    assert not second.published


def test_packing_can_be_tried_again_once_a_file_is_back(project, admin):
    versions = [labelled(project, name, swim(taxon=COMMON)) for name in "ab"]
    challenge, file = draft(admin, release_of(admin, versions)), versions[0].video.original
    file.storage.delete(file.name)
    publish(admin, challenge)
    assert "Try again" in client_of(admin).get(reverse("challenges:manage", args=[challenge.pk])).text
    assert client_of(admin).get(reverse("challenges:join", args=[challenge.token])).status_code == 404
    file.storage.save(file.name, SimpleUploadedFile("a", b"back"))
    publish(admin, challenge)
    assert challenge.ready


def test_a_challenge_is_deleted_only_while_nobody_has_joined(challenge, admin):
    joined(challenge)
    assert "so it stays" in act(admin, challenge, "delete")
    challenge.participants.all().delete()
    act(admin, challenge, "delete")
    assert not Challenge.objects.exists()
    assert not challenge.test.storage.exists(challenge.test.name)


@pytest.mark.parametrize(
    ("task", "figures"), [("plants", {"mrr": 0.25}), ("birds", {"map": 0.25, "map_background": 0.5})]
)
def test_plants_and_birds_are_hosted_from_a_table(project, admin, run_jobs, task, figures):
    key = "observation" if task == "plants" else "recording"
    table = f"{key},species,background,author,set\n9,wren,owl,x,test\n3,=1+1,,y,test\n5,owl,,z,train\n"
    url = reverse("challenges:new-ranked", args=[project.pk, task])

    def upload(text):
        return client_of(admin).post(
            url, hosting.terms(table=SimpleUploadedFile("t.csv", text.encode())), follow=True
        )

    assert "t.csv, line 5: the species is empty" in upload(table + "7,,,x,test\n").text
    assert f"1 {key} to train on, 2 to test on" in upload(table).text
    challenge = Challenge.objects.get()
    publish(admin, challenge)
    client = joined(challenge)
    test = downloaded(client, challenge, "test")
    assert test["queries.csv"].split() == ["query,file", "3,", "9,"]
    assert "'=1+1" in test["species.csv"]
    assert [row[:6] for row in downloaded(client, challenge, "training")["labels.csv"].split()[1:]] == [
        "5,,owl"
    ]
    hosting.send(client, challenge, {"run.csv": "9;owl;1;0.9\n9;wren;2;0.1\n"})
    run_jobs()
    assert Run.objects.get().figures == figures
    assert "0.250" in client.get(challenge.get_absolute_url()).text
