"""What the rest of a project says of its lengths, and that it says nothing where there are none."""

import pytest
from django.urls import reverse

from tests.lengths.tank import Tank


@pytest.fixture
def page(client, admin):
    client.force_login(admin)
    return lambda route, pk: client.get(reverse(route, args=[pk])).text


def test_deleting_says_how_many_measurements_go_too(project, page):
    tank = Tank(project)
    for name in ("ana", "bob"):
        tank.measure(name)
    assert "2 length measurements" in page("site:delete-video", tank.left.pk)
    assert "2 length measurements" in page("site:delete-project", project.pk)
    assert "length measurement" not in page("site:delete-video", tank.right.pk)


def test_calibrations_are_offered_only_with_two_cameras(project, video, page):
    assert "calibration" not in page("videos:deployments", project.pk)
    Tank(project).calibration.delete()
    assert "calibration" in page("videos:deployments", project.pk)


def test_a_survey_with_only_lengths_leads_to_them(project, page):
    tank = Tank(project)
    assert "Nothing surveyed yet" in page("surveys:table", project.pk)
    tank.measure("ana")
    assert "Measuring a fish does not count it" in page("surveys:table", project.pk)
