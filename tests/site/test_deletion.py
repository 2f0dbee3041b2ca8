from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from annotator.best.review.models import Ruling
from annotator.core.errors import InputError
from annotator.jobs.models import Job
from annotator.jobs.services import enqueue
from annotator.projects.models import Project, User
from annotator.projects.services import create_project
from annotator.site.deletion import services
from annotator.site.models import KEPT_FOR, Deletion
from annotator.species.models import Crop, Vote
from annotator.videos.models import Video
from tests.access.world import SERVED
from tests.challenges.hosting import client_of
from tests.factories import make_video
from tests.site import contents
from tests.site.everything import PERSON, WORKED_ON

# Deleting closes the video to players, and settles the clusters and votes that are left.
REMADE = (
    *("best.PendingProject", "clicks.Consolidation", "flash.Opening", "jobs.Job"),
    *("species.Cluster", "species.Crop", "species.Sheet"),
)
FORMATS = ("csv", "maxn")


def days_pass(run_jobs, days):
    for job in Job.objects.exclude(due_at=None):
        Job.objects.filter(pk=job.pk).update(due_at=job.due_at - timedelta(days=days))
    run_jobs()


def pages(client, project):
    """Every page and API that lists things of the project, its datasets, plans, labels and evaluations."""
    owned = {
        "project_id": [project.pk],
        "dataset_id": project.behaviour_datasets.values_list("pk", flat=True),
        "plan_id": project.plans.values_list("pk", flat=True),
        "evaluation_id": project.evaluations.values_list("pk", flat=True),
        "deployment_id": project.deployments.values_list("pk", flat=True),
        "label_id": project.labels.values_list("pk", flat=True),
    }
    found = {}
    for name, arguments in SERVED.items():
        for pk in owned.get(arguments[0], ()) if len(arguments) == 1 else ():
            response = client.get(reverse(name, args=[pk]))
            found[name, pk] = "" if response.streaming else response.content.decode(errors="replace")
    return found


def test_a_deleted_video_is_absent_everywhere_and_comes_back_whole(full, original):
    owner, video = User.objects.get(username="owner"), full.videos.get(name=WORKED_ON)
    client, before = client_of(owner), contents.rows()
    exported = contents.only(original.contents["exports"], FORMATS)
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
    shown = pages(client, full)
    assert sum("generated-2-sand-channel" in text for text in shown.values()) > 5
    assert [page for page, text in shown.items() if WORKED_ON in text] == []
    assert WORKED_ON in str(exported) and WORKED_ON not in str(contents.exports(full, PERSON, FORMATS))
    assert not Crop.objects.filter(video=video).exclude(cluster=None, label=None).exists()

    client.post(reverse("site:restore", args=[Deletion.objects.first().pk]))
    after = contents.rows()
    assert [table for table in before if table not in REMADE and before[table] != after[table]] == []
    assert list(video.crops.order_by("pk").values("pk", "project", "label")) == crops
    assert contents.exports(full, PERSON, FORMATS) == exported


def test_a_video_and_then_its_project_are_purged_when_due_and_nothing_else_is(full, original, run_jobs):
    owner, video = User.objects.get(username="owner"), full.videos.get(name=WORKED_ON)
    its_files = {video.playback.name, *video.crops.values_list("image", flat=True)}
    votes = Vote.objects.exclude(crop__video=video).count()
    services.delete_video(video, owner)
    days_pass(run_jobs, KEPT_FOR.days - 1)
    assert its_files <= contents.files().keys() and Ruling.objects.exists()
    days_pass(run_jobs, 1)
    assert not its_files & contents.files().keys() and not Ruling.objects.exists()
    assert (Vote.objects.count(), Deletion.objects.count()) == (votes, 0)
    assert (original.backup.parent / f"{WORKED_ON}.mp4").exists()

    services.delete_video(full.videos.get(name="gold"), owner)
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
    services.delete_project(full, owner)
    assert [url for url in links if player.get(url).status_code < 400] == []
    assert challenge.title not in player.get("/").text
    client_of(owner).post(reverse("site:purge", args=[Deletion.objects.get(home=None).pk]))
    run_jobs()
    left = {table for table, rows in contents.rows().items() if rows}
    assert left == {"projects.User", "authtoken.Token", "projects.Project", "jobs.Job"}
    assert [project.name for project in Project.with_hidden.all()] == [" site"]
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
    assert not Deletion.objects.exists()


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


def test_jobs_wait_for_a_deleted_video_and_its_deployment_returns_with_it(project, video, admin):
    job = enqueue("test.wait", project, title="Prepare", input={"video": video.pk})
    project.deployments.update(site="North")
    services.delete_video(video, admin)
    assert not project.jobs.exists() and Job.objects.get(pk=job.pk).state == "paused"
    project.deployments.all().delete()
    services.restore(Deletion.objects.get(), admin)
    assert (project.videos.get().deployment.site, project.jobs.get().state) == ("North", "queued")


def test_a_purge_that_has_begun_cannot_be_undone(video, admin, run_jobs):
    services.delete_video(video, admin)
    deletion = Deletion.objects.get()
    services.purge_now(deletion)
    with pytest.raises(InputError, match="no longer"):
        services.restore(deletion, admin)
    run_jobs()
    assert not Video.objects.exists()
