from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from annotator.best import services as best
from annotator.best.models import BestGroundTruth, Ruling
from annotator.best.selectors import current_version
from annotator.clicks.models import Consolidation
from annotator.core.errors import InputError
from annotator.groundtruth.models import GroundTruth
from annotator.jobs.models import Job
from annotator.jobs.runner import run_waiting_jobs
from annotator.jobs.services import apply_job_action, enqueue_job
from annotator.projects.models import Project, User
from annotator.projects.services import create_project
from annotator.site import deletion
from annotator.site.deletion import delete_video, purge_now, restore_deletion
from annotator.site.models import KEPT_FOR, Deletion
from annotator.species import cleaning
from annotator.species.cleaning import offer_screen
from annotator.species.labels import create_label, merge_labels
from annotator.species.models import Vote, VoteSource
from annotator.species.votes import cast_votes
from annotator.videos.models import Deployment, Video
from games.flash.models import Opening
from games.match.models import Query, Showing
from tests.best.work import submit
from tests.challenges.hosting import client_of
from tests.core.consensus.scenes import swim
from tests.factories import ingest_file, make_video
from tests.games import diving
from tests.games.diving import Diver
from tests.games.match.stocking import Guest, add_fish, stock_game
from tests.learning.shoal import write_clip
from tests.site import contents
from tests.site.everything import PERSON, WORKED_ON
from tests.species.crops import make_cluster, make_crop

add_video, clock = diving.add_video, diving.clock

# Deleting settles the clusters and votes that are left, and marks the best ground truths as out of date.
REMADE = ("best.PendingProject", "jobs.Job", "species.Cluster", "species.Crop", "species.Sheet")


def days_pass(run_jobs, days):
    for job in Job.objects.exclude(due_at=None):
        Job.objects.filter(pk=job.pk).update(due_at=job.due_at - timedelta(days=days))
    run_jobs()


def test_a_deleted_video_comes_back_whole(full, original):
    owner, video = User.objects.get(username="owner"), full.videos.get(name=WORKED_ON)
    client, before = client_of(owner), contents.rows()
    exported = original.contents["exports"]
    crops = list(video.crops.order_by("pk").values("pk", "project", "label"))
    own = [
        reverse("videos:detail", args=[video.pk]),
        reverse("videos:api-playback", args=[video.pk]),
        f"/api/ground-truths/{video.ground_truths.first().pk}/",
        reverse("species:picture", args=[crops[0]["pk"]]),
    ]
    assert {client.get(url).status_code for url in own} == {200}
    assert "1 ruling" in client.get(reverse("site:delete-video", args=[video.pk])).text
    assert WORKED_ON in client.post(reverse("site:delete-video", args=[video.pk]), follow=True).text

    assert {client.get(url).status_code for url in own} == {404}

    client.post(reverse("site:restore", args=[Deletion.objects.first().pk]))
    after = contents.rows()
    assert [table for table in before if table not in REMADE and before[table] != after[table]] == []
    assert list(video.crops.order_by("pk").values("pk", "project", "label")) == crops
    assert contents.exports(full, PERSON) == exported


def test_a_video_and_then_its_project_are_purged_when_due_and_nothing_else_is(full, original, run_jobs):
    owner, video = User.objects.get(username="owner"), full.videos.get(name=WORKED_ON)
    its_files = {video.playback.name, *video.crops.values_list("image", flat=True)}
    votes = Vote.objects.exclude(crop__video=video).count()
    deletion.delete_video(video, owner)
    days_pass(run_jobs, KEPT_FOR.days - 1)
    assert its_files <= contents.files().keys() and Ruling.with_deleted.exists()
    days_pass(run_jobs, 1)
    assert not its_files & contents.files().keys() and not Ruling.with_deleted.exists()
    assert (Vote.with_deleted.count(), Deletion.objects.count()) == (votes, 0)
    assert (original.backup.parent / f"{WORKED_ON}.mp4").exists()

    deletion.delete_video(full.videos.get(name="gold"), owner)
    player, challenge = client_of(User.objects.get(username=PERSON)), full.challenges.get(published=True)
    links = [
        reverse("projects:home", args=[full.pk]),
        full.arcade.path,
        full.arcade.events.get().path,
        challenge.get_absolute_url(),
        reverse("challenges:join", args=[challenge.token]),
        reverse("accounts:join", args=[full.invitations.get().token]),
    ]
    assert all(player.get(url).status_code < 400 for url in links)
    deletion.delete_project(full, owner)
    assert [url for url in links if player.get(url).status_code < 400] == []
    assert challenge.title not in player.get("/").text
    client_of(owner).post(reverse("site:purge", args=[Deletion.objects.get(video=None).pk]))
    run_jobs()
    left = {table for table, rows in contents.rows().items() if rows}
    assert left == {"projects.User", "authtoken.Token", "jobs.Job"}
    assert set(Job.with_deleted.values_list("kind", "project")) == {(deletion.PURGE_JOB, None)}
    assert contents.files() == {}


def test_a_released_video_and_a_project_with_an_open_challenge_stay(project, video, admin):
    release = project.releases.create(title="Survey", date=timezone.now())
    release.videos.create(video=video, version=1, inputs={}, track_count=0, object_count=0, clip={})
    deadline = timezone.now() + timedelta(days=1)
    project.challenges.create(task="fish", title="Count", deadline=deadline, run_limit=1, published=True)
    client = client_of(admin)
    assert "release “Survey”" in client.post(reverse("site:delete-video", args=[video.pk])).text
    assert "release “Survey”" in client.delete(f"/api/videos/{video.pk}/").json()["detail"]
    assert "challenge “Count”" in client.post(reverse("site:delete-project", args=[project.pk])).text
    assert not Deletion.objects.exists() and Video.objects.get() == video


def test_names_can_be_used_again_and_what_is_restored_then_takes_another(project, video, admin):
    client = client_of(admin)
    assert client.delete(f"/api/videos/{video.pk}/").status_code == 204
    make_video(project, video.name)
    client.post(reverse("site:delete-project", args=[project.pk]))
    create_project(project.name, starter_species=False)
    for name in ("Reef", "clip"):
        [deletion] = client.get(reverse("site:deleted")).context["page"]
        page = client.post(reverse("site:restore", args=[deletion.pk]), follow=True).text
        assert f"so it is now {name} (restored)" in page
    assert project.videos.count() == 2


def test_a_project_cannot_be_given_the_name_of_another_unless_that_is_deleted(project, admin):
    other, url = create_project("Lagoon"), reverse("projects:edit", args=[project.pk])
    assert "name" in client_of(admin).post(url, {"name": "Lagoon"}).context["form"].errors
    with pytest.raises(InputError, match="already exists"):
        create_project("Lagoon")
    deletion.delete_project(other, admin)
    client_of(admin).post(url, {"name": "Lagoon"})
    assert Project.objects.get(name="Lagoon") == project


def undo(user):
    return deletion.restore_deletion(Deletion.objects.first(), user)


def test_the_same_file_can_be_added_again_and_the_old_video_still_comes_back(project, admin, tmp_path):
    path = write_clip(tmp_path / "dive.mp4", 0)
    old = ingest_file(project, path)
    submit(old, "first", swim())
    deletion.delete_video(old, admin)
    new = ingest_file(project, path)
    assert (new.pk != old.pk, new.warnings, new.ground_truths.count()) == (True, old.warnings, 0)

    undo(admin)
    found = [(each.name, each.ground_truths.count()) for each in project.videos.all()]
    assert found == [("dive", 0), ("dive (restored)", 1)]
    deletion.delete_video(new, admin)
    deletion.purge_now(Deletion.objects.get())
    run_waiting_jobs()
    assert client_of(admin).get(reverse("videos:api-playback", args=[old.pk])).status_code == 200


@pytest.mark.parametrize("then", ["restored", "restored beside a namesake", "purged"])
def test_a_deployment_that_is_removed_meanwhile_follows_its_deleted_video(project, video, admin, then):
    project.deployments.update(site="North")
    deletion.delete_video(video, admin)
    assert client_of(admin).delete(f"/api/deployments/{video.deployment_id}/").status_code == 204
    assert not project.deployments.exists()
    if "namesake" in then:
        project.deployments.create(name=video.deployment.name, site="South")
    if then == "purged":
        days_pass(run_waiting_jobs, KEPT_FOR.days)
    else:
        assert undo(admin).deployment == project.deployments.get()
    sites = {"restored": ["North"], "restored beside a namesake": ["South"], "purged": []}
    assert [each.site for each in Deployment.with_deleted.all()] == sites[then]


def test_deleting_and_restoring_from_two_tabs_each_happen_once(video, admin):
    client, url = client_of(admin), reverse("site:delete-video", args=[video.pk])
    assert [client.post(url).status_code for _ in range(2)] == [302, 404]
    delete_video(video, admin)  # the other tab's request had already loaded it
    deletion = Deletion.objects.get()
    assert list(Job.objects.all()) == [deletion.job]

    url = reverse("site:restore", args=[deletion.pk])
    assert [client.post(url).status_code for _ in range(2)] == [302, 404]
    with pytest.raises(InputError, match="no longer"):
        restore_deletion(deletion, admin)
    purge_now(deletion)
    days_pass(run_waiting_jobs, KEPT_FOR.days)
    assert (Video.objects.get().name, Job.objects.count()) == ("clip", 0)


@pytest.mark.parametrize("subject", ["video", "project"])
def test_a_queued_job_waits_until_what_it_works_on_is_restored(project, video, admin, subject):
    submit(video, "first", swim())
    job = best.queue_consolidation(video)
    held = enqueue_job("test.wait", project, title="Paused by hand", input={"video": video.pk})
    apply_job_action(held, "pause")
    deletion.delete_video(video, admin) if subject == "video" else deletion.delete_project(project, admin)
    run_waiting_jobs()
    assert Job.with_deleted.get(pk=job.pk).state == "queued" and not BestGroundTruth.with_hidden.exists()
    assert client_of(admin).get(reverse("jobs:api-job", args=[job.pk])).status_code == 404

    undo(admin)
    run_waiting_jobs()
    assert [project.jobs.get(pk=each.pk).state for each in (job, held)] == ["done", "paused"]
    assert current_version(video).track_count == 1


@pytest.mark.parametrize("whole_project", [False, True])
@pytest.mark.parametrize("step", ["Reading submissions", "Merging shapes", "Saving"])
def test_no_running_job_fails_when_its_video_is_deleted(
    project, video, admin, monkeypatch, caplog, whole_project, step
):
    other = make_video(project, "other")
    for each in (video, other):
        for person in ("first", "second"):
            submit(each, person, swim())
    Job.objects.all().delete()
    best.queue_consolidation(project if whole_project else video)
    fuse, deleted = best.consolidate_video, []

    def deleted_meanwhile(subject, progress, *rest):
        """The job is not told, as happens between two of its reports."""

        def report(fraction, message=""):
            if message == step and not deleted:
                deleted.append(deletion.delete_video(video, admin))

        return fuse(subject, report, *rest)

    monkeypatch.setattr(best, "consolidate_video", deleted_meanwhile)
    run_waiting_jobs()
    assert deleted and not Job.with_deleted.filter(state="failed") and not caplog.records
    assert not Job.with_deleted.exclude(claim="")
    assert bool(current_version(other)) == whole_project

    undo(admin)
    best.queue_pending_projects()
    run_waiting_jobs()
    assert not Job.with_deleted.exclude(state="done")
    assert (current_version(video).people, current_version(video).track_count) == (2, 1)


def test_a_level_ends_when_its_video_is_deleted_and_its_clicks_count_once_that_is_restored(
    project, admin, add_video, clock, run_jobs
):
    video, diver = add_video(), Diver(project, clock)
    diver.begin()
    points = sum(diver.click(index)["points"] for index in (0, 10))
    deletion.delete_video(video, admin)
    assert diver.post("tick", shown=11)["state"] == "abandoned"
    assert diver.client.get(diver.deal["segments"][0]["url"]).status_code == 404
    diver.post("attempts", diver.session.pk, status=400, level=1)
    run_jobs()
    assert not Job.with_deleted.filter(state="failed")
    assert not project.jobs.filter(title__contains=video.name)
    assert diver.state()["score"] == points > 0

    undo(admin)
    run_jobs()
    assert not Job.with_deleted.filter(state="failed")
    assert GroundTruth.plays.get(video=video).keyframes.count() == 2
    assert Consolidation.objects.filter(video=video).exists()
    diver.begin()


def test_a_hand_of_the_matching_game_is_dealt_again_without_a_deleted_video(project, video, admin):
    stock_game(project, admin, species=2, fish=4)
    add_fish(project, 0, 4, tag="filmed", kind="best", video=video)
    Opening.objects.create(video=video)
    Showing.objects.update(videos=True)
    guest = Guest(project)
    assert Query.objects.filter(crop__video=video).exists()
    deletion.delete_video(video, admin)
    assert guest.send(guest.query.pk, None).status_code == 404
    assert guest.deal()["queries"] and not Query.objects.filter(crop__video=video).exists()


def test_votes_on_a_deleted_video_keep_their_label_and_follow_its_merging(project, video, admin, run_jobs):
    make_cluster(project, [[0, 0], [0, 1]])
    own = make_crop(project, video=video, frame=0, box=[1, 1, 9, 9])
    screen = project.cleaning_screens.get(pk=offer_screen(project, admin)["screen"]["id"])
    label = cleaning.answer_screen(screen, new_label="Striped")
    cast_votes(admin, [Vote(crop=own, label=label, source=VoteSource.EXPERT)], "named")
    label.references.create(crop=own)
    deletion.delete_video(video, admin)
    with pytest.raises(InputError, match="no longer in the project"):
        cast_votes(admin, [Vote(crop=own, label=label, source=VoteSource.EXPERT)], "again")
    cleaning.undo_screen(screen)  # which drops a label that nothing else uses
    into = merge_labels(label, create_label(project, admin, "Banded"))

    undo(admin)
    assert (own.votes.get().label, video.crops.get().label, into.references.get().crop) == (into, into, own)


def test_a_purge_that_has_begun_cannot_be_undone(video, admin, run_jobs):
    delete_video(video, admin)
    deletion = Deletion.objects.get()
    purge_now(deletion)
    with pytest.raises(InputError, match="no longer"):
        restore_deletion(deletion, admin)
    run_jobs()
    assert not Video.with_deleted.exists()
