import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from annotator.best.selectors import current_annotation
from annotator.core.errors import InputError
from annotator.core.formats.notes import Notes
from annotator.core.proposals import MissCounts
from annotator.exchange.selectors import find_work_source
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.groundtruth.services import delete_ground_truth, start_ground_truth
from annotator.projects.services import change_role
from annotator.site.accounts import remove_account
from annotator.surveys.selectors import best_samples
from annotator.work import selectors, services
from annotator.work.models import Task
from tests.factories import make_member, make_video
from tests.work.doing import do, make_plan, take, written


@pytest.fixture
def people(project):
    return [make_member(project, name) for name in "abcde"]


def test_the_unfinished_task_comes_first_and_none_comes_twice(project, video, annotator):
    make_plan(video)
    make_plan(video, seconds=1)
    first = take(annotator, project)
    assert take(annotator, project) == first
    do(first.ground_truth)
    with pytest.raises(InputError, match="submitted"):
        services.skip_task(first)
    second = take(annotator, project)
    assert (first.ground_truth.stretch, second.ground_truth.stretch) == ((0, 50), (50, 100))
    services.skip_task(second)
    assert take(annotator, project) is None
    assert list(GroundTruth.objects.all()) == [first.ground_truth]


def test_people_who_ask_at_once_do_not_overfill_a_stretch(transactional_db, project, video, people):
    make_plan(video, seconds=None)

    def ask(user):
        try:
            return take(user, project)
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(ask, people * 2))
    assert Task.objects.count() == GroundTruth.objects.count() == 2


def test_an_abandoned_task_goes_to_someone_else_and_its_draft_stays(project, video, people):
    make_plan(video, seconds=None, people=1, blind_percent=100)
    abandoned = take(people[0], project)
    assert take(people[1], project) is None
    GroundTruth.objects.update(updated_at=timezone.now() - timedelta(hours=25))
    assert take(people[1], project).stretch == abandoned.stretch
    assert take(people[0], project) is None
    assert not GroundTruth.objects.get(author=people[0]).blind


def test_more_people_are_asked_only_where_they_disagree(project, video, people, run_jobs):
    make_plan(video, most=3)
    for user, place in zip(people[:2], (100, 200), strict=True):
        do(take(user, project).ground_truth, 10)
        do(take(user, project).ground_truth, place)
    assert take(people[2], project) is None
    run_jobs()
    third = take(people[2], project)
    assert third.stretch.start == 50
    assert take(people[3], project) is None
    do(third.ground_truth, 280)
    run_jobs()
    assert take(people[3], project) is None


def test_tasks_and_free_work_do_not_overwrite_one_another(project, video, annotator, run_jobs):
    make_plan(video, seconds=1)
    do(take(annotator, project).ground_truth, 10)
    do(take(annotator, project).ground_truth, 100, span=(0, 100))
    do(start_ground_truth(annotator, video), 200, span=(0, 100))
    run_jobs()
    exported = find_work_source(project, annotator.username).read(video, Notes())
    for work in (current_annotation(video), exported):
        found = {t.boxes[0, 0]: (t.frames[0], t.frames[-1]) for t in work.tracks}
        assert found == {10: (0, 24), 100: (25, 49), 200: (50, 99)}


def test_gold_looks_like_any_task_and_thins_out_for_old_hands(client, project, video, expert, annotator):
    make_plan(video)
    project.taxa.all().delete()  # one of them is black and gold
    golden = make_video(project, "other", frame_count=500)
    written(golden, 10, author=expert, kind=GroundTruthKind.IMPORTED, submitted=True, gold=True)
    client.force_login(annotator)
    seen = []
    for _ in range(services.NEWCOMER_GOLD_TASKS + 1):
        task = take(annotator, project, throw=0.2)
        seen.append((task.stretch.video, task.stretch.stop - task.stretch.start))
        page = client.get(reverse("groundtruth:edit", args=[task.ground_truth_id]))
        assert page.context["props"]["others"] == []
        listing = client.get(reverse("work:tasks", args=[project.pk]))
        assert "gold" not in (page.text + listing.text).lower()
        do(task.ground_truth)
    assert seen == [(golden, 50)] * 3 + [(video, 50)]
    assert take(expert, project, throw=0).stretch.video == video


@pytest.mark.parametrize("has_free_work", [False, True])
def test_a_task_without_proposals_is_no_likelier_gold_than_not(
    project, video, expert, annotator, has_free_work
):
    make_plan(video, blind_percent=0)
    written(make_video(project, "other"), 10, author=expert, kind="imported", submitted=True, gold=True)
    if has_free_work:
        start_ground_truth(annotator, video)
    kinds, rng = Counter(), random.Random(1)
    for _ in range(60):
        task = services.assign_next_task(annotator, project, rng)
        kinds[task.ground_truth.blind, task.stretch.video != video] += 1
        task.delete()
    assert kinds[False, True] == 0 and kinds[True, False] > 0.6 * kinds[True, True] > 0


def test_a_task_without_proposals_measures_nothing_after_free_work(
    project, video, expert, annotator, run_jobs
):
    make_plan(video)
    written(video, 10, author=None, kind=GroundTruthKind.DETECTED, shared=True)
    written(make_video(project, "other"), 10, author=expert, kind="imported", submitted=True, gold=True)
    start_ground_truth(annotator, video)
    task = take(annotator, project, throw=0.5)
    assert task.ground_truth.blind and task.stretch.video == video
    do(task.ground_truth, 10)
    run_jobs()
    assert selectors.project_misses(project)[1] == 0


@pytest.mark.parametrize("role", ["annotator", "expert"])
def test_a_blind_task_hides_the_detector_until_it_is_submitted(client, project, video, role, request):
    user = request.getfixturevalue(role)
    make_plan(video, blind_percent=100)
    run = written(video, 10, author=None, kind=GroundTruthKind.DETECTED, shared=True)
    own = take(user, project).ground_truth
    client.force_login(user)
    for name in ("edit", "api-one", "api-tracks", "api-objects"):
        assert client.get(reverse(f"groundtruth:{name}", args=[run.pk])).status_code == 404
    assert client.post(reverse("groundtruth:fork", args=[run.pk])).status_code == 404
    assert client.post(reverse("assist:api-preannotate", args=[video.pk])).status_code == 400

    def offer(ground_truth):
        return client.get(reverse("assist:api-proposals", args=[ground_truth.pk])).json()["ground_truth"]

    free = start_ground_truth(user, video)
    assert (offer(own), offer(free)) == (None, None)
    do(own)
    assert (offer(own), offer(free)) == (None, run.pk)
    assert not take(user, project).ground_truth.blind


def test_blind_tasks_show_what_proposals_hide(client, project, video, people, admin, run_jobs):
    make_plan(video, seconds=None, people=3, blind_percent=50)
    written(video, 10, author=None, kind=GroundTruthKind.DETECTED, shared=True)
    do(take(people[0], project, throw=0).ground_truth, 10, 100, 200)
    do(take(people[1], project).ground_truth, 10)
    do(take(people[2], project).ground_truth, 10, 100)
    run_jobs()
    assert selectors.project_misses(project) == (MissCounts(3, 2, 2, 0, 4, 3), 1)
    client.force_login(admin)
    page = client.get(reverse("quality:dashboard", args=[project.pk])).text
    assert "2 of 3 fish" in page
    assert "3 of 4 chances" in page


def glance(task, frame):
    do(task.ground_truth, span=(frame, frame + 1))


def test_what_was_not_looked_at_is_handed_out_again_and_is_no_zero(project, video, people, run_jobs):
    plan = make_plan(video, seconds=None, people=2)
    first, second = take(people[0], project), take(people[1], project)
    glance(first, 0), glance(second, 0)
    run_jobs()
    assert (plan.stretches.get().done, best_samples(project)[0].is_partial) == (0, True)
    rest = [take(user, project) for user in people[2:4]]
    assert [task.ground_truth.stretch for task in rest] == [(1, 100)] * 2
    assert take(people[4], project) is None
    for task in rest:
        do(task.ground_truth, 10)
    run_jobs()
    assert (plan.stretches.get().done, best_samples(project)[0].maxns) == (2, {None: 1})


def test_with_nobody_else_the_rest_comes_back_to_the_same_person(project, video, annotator):
    make_plan(video, seconds=None, people=1)
    task = take(annotator, project)
    glance(task, 0)
    assert take(annotator, project) == task
    services.skip_task(task)
    assert take(annotator, project) is None


def test_nobody_is_asked_back_for_frames_that_others_have_done(project, video, people):
    make_plan(video, seconds=None, people=2)
    tasks = [take(user, project) for user in people[:2]]
    do(tasks[0].ground_truth, span=(0, 50)), do(tasks[1].ground_truth, span=(50, 100))
    do(take(people[2], project).ground_truth, span=(50, 100))
    assert [take(user, project) for user in people[:2]] == [None, tasks[1]]


def test_a_stretch_whose_work_is_deleted_is_handed_out_again(project, video, people):
    make_plan(video, seconds=None, people=1)
    task = take(people[0], project)
    do(task.ground_truth, 10)
    assert take(people[1], project) is None
    delete_ground_truth(task.ground_truth)
    assert take(people[1], project).stretch == task.stretch


def test_an_admin_sees_who_holds_a_task_and_releases_it(project, video, people, admin, client):
    plan = make_plan(video, seconds=None, people=1)
    task = take(people[0], project)
    client.force_login(admin)
    assert "Release a's task" in client.get(reverse("work:plan", args=[plan.pk])).text
    for _ in range(2):
        assert client.post(reverse("work:release", args=[task.pk])).status_code == 302
    assert take(people[1], project).stretch == task.stretch
    assert GroundTruth.objects.contains(task.ground_truth)


@pytest.mark.parametrize("leaves", ["the site", "the project"])
def test_the_task_of_somebody_who_leaves_is_released(project, video, people, admin, leaves):
    make_plan(video, seconds=None, people=1)
    task = take(people[0], project)
    if leaves == "the site":
        remove_account(people[0], admin)
    else:
        change_role(project.memberships.get(user=people[0]), None)
    assert take(people[1], project).stretch == task.stretch
