import pytest
from django.urls import reverse

from annotator.projects.models import Role
from annotator.site.loop import Standing, next_step, standing, steps

DONE = {"videos": 8, "annotated": 8, "merged": 8}


@pytest.mark.parametrize(
    ("now", "role", "due"),
    [
        ({}, Role.ADMIN, "Add video"),
        ({}, Role.ANNOTATOR, None),
        ({"videos": 8}, Role.ADMIN, "Annotate"),
        ({"videos": 8, "annotated": 5, "merged": 5}, Role.ADMIN, "Train"),
        ({"videos": 8, "annotated": 5, "merged": 5}, Role.EXPERT, "Annotate"),
        ({"videos": 8, "annotated": 5, "merged": 5, "models": 1}, Role.ADMIN, "Annotate"),
        ({**DONE, "disputes": 1, "crops": 9}, Role.EXPERT, "Review"),
        ({**DONE, "disputes": 1, "crops": 9}, Role.ANNOTATOR, "Name"),
        ({**DONE, "crops": 9, "named_crops": 9}, Role.ADMIN, "Export"),
    ],
)
def test_the_next_step_follows_the_work_and_the_role(now, role, due):
    step = next_step([step for step in steps(Standing(**now)) if role >= step.role])
    assert (step and step.title) == due


@pytest.mark.django_db
def test_every_step_on_the_home_page_opens_for_the_role_that_sees_it(
    client, project, video, admin, expert, annotator
):
    assert standing(project) == Standing(videos=1, people=3)
    for user, role in [(admin, Role.ADMIN), (expert, Role.EXPERT), (annotator, Role.ANNOTATOR)]:
        client.force_login(user)
        page = client.get(reverse("projects:home", args=[project.pk])).text
        assert page.count("do this next") == 1
        for step in steps(Standing()):
            assert (f"<h3>{step.title} " in page) == (role >= step.role)
            if role >= step.role:
                assert client.get(reverse(step.url_name, args=[project.pk]), follow=True).status_code == 200
