import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotator.best.releases.services import freeze_release
from annotator.best.services import consolidate_video
from annotator.core.progress import no_progress
from annotator.evaluation import tasks
from annotator.evaluation.models import Evaluation, Mistake
from annotator.groundtruth.models import GroundTruthKind
from annotator.projects.models import Role
from annotator.projects.services import create_project
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.exchange.files import lifeclef
from tests.factories import make_member, make_video

TANG = "Zebrasoma scopas"


def fish(start=0, stop=10, **columns):
    return swim(start, stop, **{"y": 5, "dx": 0, "size": (20, 10), "taxon": TANG, **columns})


def detect(video, *tracks, **options):
    return submit(video, None, *tracks, kind=GroundTruthKind.DETECTED, submitted=False, **options)


@pytest.fixture
def evaluate(client, project, expert, video, run_jobs):
    submit(video, "ana", fish())
    consolidate_video(video)
    client.force_login(expert)

    def post(source, **fields):
        response = client.post(reverse("evaluation:index", args=[project.pk]), {"source": source, **fields})
        assert response.status_code == 302, response.context["form"].errors
        run_jobs()
        return Evaluation.objects.first()

    return post


def test_uploaded_files_are_scored_and_join_nothing(evaluate, client, project, video, tmp_path):
    path = lifeclef(tmp_path / "clip.xml", (0, 0, TANG.upper()), (1, 0, "=Nemo"), (50, 0, TANG))
    with path.open("rb") as file:
        evaluation = evaluate("files", files=[file])
    report = client.get(reverse("evaluation:json", args=[evaluation.pk])).json()
    assert (report["found"], report["given"], report["videos"]["clip"]["recall"]) == (2, 3, 0.2)
    assert "species,'=Nemo,0,1" in client.get(reverse("evaluation:csv", args=[evaluation.pk])).text
    assert video.ground_truths.count() == 1 and not project.taxa.filter(name="=Nemo").exists()
    assert not default_storage.listdir("evaluations")[1]


def test_a_detectors_file_with_uncertain_scores_is_scored(evaluate, tmp_path):
    path = tmp_path / "clip.txt"
    path.write_text("".join(f"{frame},1,1,6,20,10,0.6,-1,-1,-1\n" for frame in range(1, 11)))
    with path.open("rb") as file:
        assert evaluate("files", files=[file]).scores["found"] == 10


def test_a_file_of_another_name_needs_its_video_chosen(evaluate, tmp_path):
    path = lifeclef(tmp_path / "output.xml", (0, 0, TANG))
    with path.open("rb") as file:
        assert "output.xml: the project has no video called" in evaluate("files", files=[file]).job.error
        file.seek(0)
        assert evaluate("files", files=[file], video="clip").scores["found"] == 1


@pytest.mark.parametrize(("strict", "true"), [("", 5), ("on", 20)])
def test_what_the_run_skipped_is_left_out_unless_asked(evaluate, project, video, strict, true):
    other = make_video(project, "other")
    submit(other, "ana", fish())
    consolidate_video(other)
    detect(video, fish(0, 5, certainty=0.9), looked=[(0, 5)])
    assert evaluate("detector", strict=strict).scores["true"] == true


def test_the_detector_is_scored_with_or_without_its_doubts(evaluate, video):
    detect(video, fish(certainty=0.9), fish(x=100, certainty=0.2))
    assert [evaluate(source).scores["precision"] for source in ("detector", "every-track")] == [1, 0.5]


def test_a_release_is_the_truth_of_its_day(evaluate, project, expert, video, run_jobs):
    release = freeze_release(
        project, [video.best_ground_truths.get()], expert, title="First", creators=["Lab"]
    )
    run_jobs()
    project.taxa.filter(name=TANG).update(name="Zebrasoma novum", synonyms=[TANG])
    submit(video, "bo", fish(0, 20, taxon="Zebrasoma novum"), gold=True)
    consolidate_video(video)
    frozen, now = evaluate("person:ana", release=release.pk), evaluate("person:ana")
    assert (frozen.scores["recall"], frozen.scores["ncs"], now.scores["recall"]) == (1, 1, 0.5)
    assert any("flatters" in line for line in now.notes)


def test_one_ground_truth_is_scored_from_its_video(evaluate, client, video, run_jobs):
    url = reverse("evaluation:score-ground-truth", args=[video.pk])
    assert url in client.get(reverse("videos:detail", args=[video.pk])).text
    foreign = submit(make_video(create_project("Other")), "cy", fish())
    assert client.post(url, {"ground_truth": foreign.pk}).status_code == 404
    client.post(url, {"ground_truth": submit(video, "bo", fish(0, 3), submitted=False).pk})
    run_jobs()
    assert Evaluation.objects.get().scores["recall"] == 0.3


def test_an_error_opens_on_its_frame_and_outlives_the_run(evaluate, client, video):
    run = detect(video, fish(0, 4, certainty=0.9), fish(50, 51, x=100, certainty=0.9))
    evaluation = evaluate("detector")
    run.delete()
    missed, false = Mistake.objects.all()
    listed = client.get(reverse("evaluation:errors", args=[evaluation.pk]), {"fault": "false"})
    assert list(listed.context["page"]) == [false]
    url = reverse("evaluation:error", args=[evaluation.pk, missed.pk])
    shown = client.get(url).context
    assert (shown["frame"], shown["next"], shown["places"]) == (7, false, 2)
    assert [(mark.verdict, mark.chosen) for mark in shown["marks"]] == [("missed", True)]
    assert [mark.verdict for mark in client.get(url, {"frame": 3}).context["marks"]] == ["found"] * 2
    assert [client.get(url, {"frame": frame}).context["frame"] for frame in ("9" * 30, "-1")] == [99, 7]


def test_a_blind_task_hides_the_errors_on_its_video(evaluate, client, expert, video):
    detect(video, fish(x=100, certainty=0.9))
    evaluation = evaluate("detector")
    submit(video, expert.username, submitted=False, blind=True, task_start=0, task_stop=50)
    listed = client.get(reverse("evaluation:errors", args=[evaluation.pk]))
    assert not listed.context["page"] and "blind task" in listed.text
    url = reverse("evaluation:error", args=[evaluation.pk, Mistake.objects.first().pk])
    assert client.get(url).status_code == 404


def test_the_job_is_harmless_to_run_twice(evaluate, video):
    detect(video)
    evaluation = evaluate("detector")
    Evaluation.objects.update(scores=None)
    tasks.run_evaluation(evaluation.job, no_progress)
    assert (evaluation.videos.count(), Mistake.objects.count()) == (1, 1)


def test_an_expert_deletes_only_their_own(evaluate, client, project, expert):
    url = reverse("evaluation:delete", args=[evaluate("person:ana").pk])
    client.force_login(make_member(project, "second", Role.EXPERT))
    assert client.post(url).status_code == 403
    client.force_login(expert)
    client.post(url)
    assert not Evaluation.objects.exists()


def test_the_form_refuses_what_it_did_not_offer(evaluate, client, project):
    url = reverse("evaluation:index", args=[project.pk])
    for fields in ({"source": "files"}, {"source": "ground-truth:1"}, {"source": "person:ana", "video": "x"}):
        assert client.post(url, fields).status_code == 400


def test_queries_do_not_grow_with_rows(evaluate, client, project, video):
    def queries():
        pk = evaluate("detector").pk
        with CaptureQueriesContext(connection) as seen:
            for name, key in (("index", project.pk), ("detail", pk), ("errors", pk)):
                assert client.get(reverse(f"evaluation:{name}", args=[key])).status_code == 200
        return len(seen)

    detect(video)
    few = queries()
    other = make_video(project, "other")
    submit(other, "ana", fish())
    detect(other)
    consolidate_video(other)
    assert queries() == few
