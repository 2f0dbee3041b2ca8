"""A large project, made of copies of a small one."""

from datetime import timedelta

from django.db import connection, transaction
from django.db.models import CharField, F, Value
from django.db.models.functions import Cast, Concat
from django.utils import timezone

from annotator.behaviours.models import Sample
from annotator.behaviours.serializers import MAX_DATASET_SAMPLES
from annotator.evaluation.models import ScoredVideo
from annotator.jobs.models import Job, JobState
from annotator.projects.models import User
from annotator.projects.services import create_project
from tests.access.world import make_world
from tests.factories import make_member
from tests.site.busy import add_work
from tests.site.copying import copy

VIDEOS_A_DEPLOYMENT = 10
TRACK_LENGTH = 42  # twelve such tracks make over 500 objects a video
SITES = 20


def fill(folder, videos):
    world = make_world(create_project("Reef"), folder)
    project, video = world.project, add_work(world, TRACK_LENGTH)
    job = Job.objects.create(project=project, kind="videos.ingest", title="Prepare", state=JobState.DONE)
    with transaction.atomic():
        if connection.vendor == "postgresql":
            connection.cursor().execute("SET LOCAL session_replication_role = replica")  # checks no keys
        copy([project.taxa.last()], 300)
        copy([make_member(project, "colleague")], 100)
        copy([User.objects.get(username="guest")], videos // 2)
        copy([job], 5 * videos)
        # Else each copy of the video would be played by every guest.
        with_clips = list(video.flash_clips.all())
        video.flash_clips.update(video=project.videos.get(name="played"))
        for clip in with_clips:
            clip.pk = None
            clip.save()
        copy([video], VIDEOS_A_DEPLOYMENT - 1)
        copy([video.deployment], videos // VIDEOS_A_DEPLOYMENT - 1)
        _vary(project)
    connection.cursor().execute("VACUUM ANALYZE" if connection.vendor == "postgresql" else "ANALYZE")
    return world


def _vary(project):
    name = Concat(Value("video-"), Cast("pk", CharField()))
    project.videos.filter(name__startswith="worked-on").update(
        name=name, file_name=Concat(name, Value(".mp4"))
    )
    ScoredVideo.objects.update(name=Concat(Value("video-"), Cast("video", CharField())))
    Sample.objects.exclude(pk__in=Sample.objects.values("pk")[:MAX_DATASET_SAMPLES]).delete()
    stations = project.deployments.filter(name__startswith="Station")
    stations.update(site=Concat(Value("Site "), Cast(F("pk") % SITES, CharField())))
    for days, pk in enumerate(stations.values_list("pk", flat=True)):
        then = timezone.now() - timedelta(days=days)
        stations.filter(pk=pk).update(started_at=then)
        project.videos.filter(deployment=pk).update(recorded_at=then)
