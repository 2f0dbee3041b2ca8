import pytest
from django.urls import reverse

from annotator.projects.models import Role
from annotator.site.panels import ProjectCounts, next_step, project_counts, workflow_steps
from annotator.work import services

DONE = {"videos": 8, "annotated": 8, "merged": 8}


@pytest.mark.parametrize(
    ("now", "role", "due"),
    [
        ({}, Role.ADMIN, "Add video"),
        ({}, Role.ANNOTATOR, None),
        ({"videos": 8}, Role.ADMIN, "Mark"),
        ({"videos": 8, "annotated": 5, "merged": 5}, Role.ADMIN, "Train"),
        ({"videos": 8, "annotated": 5, "merged": 5}, Role.EXPERT, "Mark"),
        ({"videos": 8, "annotated": 5, "merged": 5, "models": 1}, Role.ADMIN, "Mark"),
        ({**DONE, "disputes": 1, "crops": 9}, Role.EXPERT, "Review"),
        ({**DONE, "disputes": 1, "crops": 9}, Role.ANNOTATOR, "Name"),
        ({**DONE, "crops": 9, "named_crops": 9}, Role.ADMIN, "Export"),
    ],
)
def test_the_next_step_follows_the_work_and_the_role(now, role, due):
    step = next_step([step for step in workflow_steps(ProjectCounts(**now)) if role >= step.role])
    assert (step and step.title) == due


@pytest.mark.django_db
def test_every_step_on_the_home_page_opens_for_the_role_that_sees_it(
    client, project, video, admin, expert, annotator
):
    assert project_counts(project, admin) == ProjectCounts(videos=1, people=3)
    for user, role in [(admin, Role.ADMIN), (expert, Role.EXPERT), (annotator, Role.ANNOTATOR)]:
        client.force_login(user)
        page = client.get(reverse("projects:home", args=[project.pk])).text
        assert page.count("do this next") == 1
        for step in workflow_steps(ProjectCounts()):
            assert (f"<h3>{step.title} " in page) == (role >= step.role)
            if role >= step.role:
                assert client.get(reverse(step.url_name, args=[project.pk]), follow=True).status_code == 200


@pytest.mark.django_db
def test_a_waiting_task_comes_first_for_an_annotator_but_not_for_an_admin(
    client, project, video, admin, annotator
):
    services.add_stretches(project.plans.create(name="Plan"), [(video, 0, video.frame_count)], None)
    for user, task_first in [(annotator, True), (admin, False)]:
        client.force_login(user)
        page = client.get(reverse("projects:home", args=[project.pk])).text
        assert (page.index("A task is waiting") < page.index('class="loop"')) == task_first
        assert ("do this next" in page) != task_first


@pytest.mark.django_db
def test_the_navigation_marks_videos_on_a_videos_own_page(client, project, video, annotator):
    client.force_login(annotator)
    page = client.get(reverse("videos:detail", args=[video.pk])).text
    assert page.count("aria-current") == page.count('aria-current="page">Videos<') == 1
