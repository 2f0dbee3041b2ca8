"""A small challenge on generated files, made and entered as people do it."""

import io
import zipfile
from datetime import timedelta

from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from annotator.best.releases.services import freeze_release
from annotator.best.services import consolidate_video
from annotator.challenges.models import Challenge, Run
from annotator.jobs.runner import run_waiting_jobs
from annotator.projects.models import User
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_video

COMMON, SECRET = "Chromis chrysura", "Zebrasoma scopas"
HIDDEN_X = 271.828  # where the test video's fish is


def client_of(user):
    client = Client()
    client.force_login(user)
    return client


def labelled(project, name, *tracks, **fields):
    video = make_video(project, name, file_name=f"{name}.mp4", **fields)
    video.original.save(f"{video.pk}.mp4", ContentFile(b"stands for footage"))
    submit(video, "labeller", *tracks)
    return consolidate_video(video)


def release_of(admin, versions, title="Survey"):
    release = freeze_release(versions[0].video.project, versions, admin, title=title, creators=["Reef group"])
    run_waiting_jobs()
    return release


def terms(**changes):
    deadline = timezone.now() + timedelta(days=1)
    return {
        "title": "Count them",
        "deadline": deadline,
        "run_limit": 2,
        "percent": 33,
        "keep": "day",
        **changes,
    }


def draft(admin, release, **changes):
    response = client_of(admin).post(reverse("challenges:new-fish", args=[release.pk]), terms(**changes))
    assert response.status_code == 302, response.context["form"].errors
    return Challenge.objects.first()


def act(admin, challenge, action, **data):
    url = reverse("challenges:act", args=[challenge.pk])
    return client_of(admin).post(url, {"action": action, **data}, follow=True).text


def publish(admin, challenge):
    page = act(admin, challenge, "publish")
    run_waiting_jobs()
    challenge.refresh_from_db()
    return page


def fish_challenge(project, admin):
    """`seen` is for training. `hidden` and `empty` are the test."""
    hidden = swim(0, 10, x=HIDDEN_X, dx=0, taxon=COMMON), swim(0, 10, y=100, taxon=SECRET)
    videos = {"seen": [swim(taxon=COMMON)], "hidden": hidden, "empty": []}
    challenge = draft(
        admin, release_of(admin, [labelled(project, n, *tracks) for n, tracks in videos.items()])
    )
    for entry in challenge.entries.all():
        act(admin, challenge, "move", group=entry.group, to_test=entry.path != "seen")
    publish(admin, challenge)
    return challenge


def joined(challenge, username="entrant"):
    client = client_of(User.objects.filter(username=username).first() or User.objects.create_user(username))
    client.post(reverse("challenges:join", args=[challenge.token]))
    return client


def xml(frames=(), species=COMMON, x=HIDDEN_X):
    box = f'<object fish_species="{species}" x="{x}" y="0" w="40" h="20"/>'
    return "<video>\n" + "".join(f'<frame id="{n}">{box}</frame>\n' for n in frames) + "</video>"


def send(client, challenge, files, name=""):
    uploads = [SimpleUploadedFile(file, text.encode()) for file, text in files.items()]
    return client.post(reverse("challenges:submit", args=[challenge.pk]), {"uploads": uploads, "name": name})


def enter(client, challenge, hidden=None, empty=None, name=""):
    assert send(client, challenge, {"hidden.xml": hidden or xml(), "empty.xml": empty or xml()}, name).url
    run_waiting_jobs()
    return Run.objects.first()


def downloaded(client, challenge, side):
    response = client.get(reverse("challenges:download", args=[challenge.pk, side]))
    with zipfile.ZipFile(io.BytesIO(b"".join(response.streaming_content))) as archive:
        return {name.removeprefix(f"{side}/"): archive.read(name).decode() for name in archive.namelist()}
