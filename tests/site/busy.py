"""The access tests' world, with a video on which every kind of work was done, and a walk of its pages."""

from django.db import connection
from django.utils import timezone

from annotator.assist.models import Findings
from annotator.behaviours.events import propose_event
from annotator.best.releases.services import freeze_release
from annotator.best.review import selectors as review
from annotator.best.review.services import give_ruling
from annotator.best.selectors import current_version
from annotator.best.services import consolidate_video
from annotator.challenges.models import Challenge
from annotator.clicks import services as clicks
from annotator.core.annotation import Annotation
from annotator.core.progress import no_progress
from annotator.core.serialization import pack_annotation
from annotator.evaluation import services as evaluation
from annotator.evaluation.models import Mistake
from annotator.groundtruth.models import GroundTruthKind
from annotator.jobs import runner
from annotator.jobs.models import Job, JobState
from annotator.projects.models import User
from annotator.species.models import Label, Vote, VoteSource
from annotator.species.votes import cast_votes
from annotator.work import services
from games.lobby import start_session
from tests.access.table import Rank
from tests.access.world import LISTED, SERVED, may, url_of
from tests.best.work import submit
from tests.clicks.simulated import simulate_players
from tests.core.consensus.scenes import swim
from tests.factories import make_video
from tests.games import bonus
from tests.species.crops import make_cluster

WINDOW = "start=0&stop=100"
QUERIES = {  # what a route needs, or the other views that it has
    "best:api-objects": [WINDOW],
    "groundtruth:api-objects": [WINDOW],
    "clicks:api-clicks": [WINDOW],
    "videos:list": ["", "q=e", "page=100", "view=table&sort=-fish&work=started"],
    "best:list": ["", "page=100"],
    "best:disputes": ["", "page=100"],
    "surveys:table": ["", "by=video"],
    "surveys:plots": ["", "by=video"],
}
NEEDS_A_FILE = ("videos:api-", "assist:")


def add_work(world, length=20):
    """Returns the video. Three people and the detector mark four fish, each on `length` frames."""
    project, users, given = world.project, world.users, world.arguments
    station = project.deployments.create(
        name="Station", site="Reef", latitude=21.9, longitude=120.8, started_at=timezone.now()
    )
    video = make_video(
        project, "worked-on", deployment=station, recorded_at=timezone.now(), file_name="w.mp4"
    )
    taxa = list(project.taxa.all()[:4])
    fish = [swim(0, length, y=50 * row, taxon=taxon.name) for row, taxon in enumerate(taxa)]
    work = submit(video, users[Rank.ANNOTATOR].username, *fish, shared=True)
    submit(video, users[Rank.EXPERT].username, *fish[:3])
    submit(video, users[Rank.ADMIN].username, *fish[:2])
    run = submit(video, None, *fish[1:], kind=GroundTruthKind.DETECTED, submitted=False)
    Findings.objects.create(ground_truth=run, likely=3)
    unseen = submit(
        make_video(project, "to-suggest"), None, fish[0], kind=GroundTruthKind.DETECTED, submitted=False
    )
    Findings.objects.create(ground_truth=unseen, doubtful=1)
    simulate_players(video, *fish[:2], seeds=range(2), step=10)
    clicks.consolidate_plays(video)
    consolidate_video(video)
    give_ruling(video, users[Rank.EXPERT], "accept", dispute=review.current_disputes(video).first().key)
    best = consolidate_video(video)

    plan = project.plans.get(pk=given["plan_id"])
    services.add_stretches(plan, [(video, 0, 100)], seconds=2)
    task = video.ground_truths.create(author=users[Rank.ANNOTATOR], task_start=0, task_stop=50)
    video.stretches.first().tasks.create(user=task.author, ground_truth=task)
    _add_crops(video, taxa[0], users[Rank.EXPERT])
    _add_play(video)
    propose_event(video, 0, 10, "Pairing", fish[:2], 1)
    packed = pack_annotation(Annotation(tuple(fish[:2])))
    project.behaviour_datasets.get().samples.create(
        video=video, start=0, stop=9, accepted=True, packed=packed, taxa=[each.taxon for each in fish[:2]]
    )

    versions = [best, current_version(project.videos.get(name="released"))]
    release = freeze_release(
        project, versions, users[Rank.ADMIN], title="Everything", creators=["Reef group"]
    )
    _run(Job.objects.first())
    release.refresh_from_db()
    challenge = Challenge.objects.get()
    Challenge.objects.update(release=release)
    for group, released in enumerate(release.videos.all()):
        challenge.entries.create(released=released, path=str(group), group=group, in_test=not group)
    scored = evaluation.start_evaluation(
        project, users[Rank.ADMIN], "All", evaluation.EvaluationOptions("detector")
    )
    _run(scored.job)

    instead = {
        "video_id": video.pk,
        "best_id": best.pk,
        "deployment_id": station.pk,
        "release_id": release.pk,
    }
    instead |= {"ground_truth_id": work.pk, "dispute_key": review.current_disputes(video).first().key}
    instead |= {"evaluation_id": scored.pk, "mistake_id": Mistake.objects.filter(scored__video=video)[0].pk}
    instead["label_id"] = Label.objects.get(taxon=taxa[0]).pk
    for name in LISTED:
        if not name.startswith(NEEDS_A_FILE):
            given |= {(name, argument): pk for argument, pk in instead.items()}
    return video


def _run(job):
    job.result = runner.get_job_handler(job.kind)(job, no_progress) or {}
    job.state = JobState.DONE
    job.save()


def _add_crops(video, taxon, expert):
    project = video.project
    width = len(project.crops.exclude(point=None).first().point) // 4
    make_cluster(
        project, [[row] * width for row in range(4)], video=video, frame=0, box=[1, 1, 9, 9], kind="best"
    )
    label, _ = Label.objects.get_or_create(project=project, taxon=taxon)
    crops = list(video.crops.all())
    cast_votes(
        expert, [Vote(crop=crop, label=label, source=VoteSource.EXPERT) for crop in crops[:2]], "named"
    )
    player = User.objects.get(username="player")
    cast_votes(
        player, [Vote(crop=crop, label=label, source=VoteSource.GAME) for crop in crops[1:3]], "played"
    )


def _add_play(video):
    clip = bonus.open_clip(video.project, name="played")
    for row in (clip.video.flash_opening, clip):
        row.video = video
        row.save()
    guest = User.objects.create_user("guest", is_guest=True)
    bonus.pass_level(start_session(video.project.arcade, guest, "flash"), 1, clip, range(3))


def pages(world, ranks):
    """(route, rank, URL) of every GET for each of `ranks` that may, or else for the highest rank that may."""
    for name in SERVED:
        allowed = [rank for rank in Rank if may(LISTED.get(name, {}).get("GET"), rank)]
        for rank in [rank for rank in ranks if rank in allowed] or allowed[-1:]:
            for query in QUERIES.get(name, [""]):
                mark = f"?{query}" if query else ""
                yield name + mark, rank, url_of(world, name) + mark


def visit(client, url):
    """The status, the length of the whole answer, and the SQL that it took."""
    statements = []

    def note(execute, sql, *rest):
        statements.append(sql)
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        response = client.get(url)
        size = sum(map(len, response))
    return response.status_code, size, statements
