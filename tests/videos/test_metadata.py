import pytest

from annotator.projects.services import create_project
from annotator.videos.adding import add_video_file
from annotator.videos.metadata import edit_video, fill_metadata, get_or_create_deployment
from tests.factories import make_video


def place(video):
    video.refresh_from_db()
    return video.deployment.name, video.deployment.site, video.deployment.camera


def test_an_import_sorts_videos_by_site_and_camera(project, footage):
    videos = [add_video_file(project, footage(f"{number}.mp4", first=number)) for number in range(3)]
    for video, camera in zip(videos, "112", strict=True):
        fill_metadata(video, site="NPP3", camera=camera)
    assert place(videos[0]) == place(videos[1]) == ("NPP3, camera 1", "NPP3", "1")
    assert [each.name for each in project.deployments.all()] == ["NPP3, camera 1", "NPP3, camera 2"]


def test_an_import_leaves_a_persons_choices_and_fills_only_blanks(project, footage):
    video, wall = add_video_file(project, footage()), get_or_create_deployment(project, "Wall")
    edit_video(video, deployment=wall)
    fill_metadata(video, site="NPP3", depth=4)
    fill_metadata(video, site="Elsewhere", camera="9")
    fill_metadata(video, site="NPP3", depth=30)
    assert (place(video), video.deployment.depth) == (("Wall", "NPP3", ""), 4)


def test_one_videos_depth_is_not_given_to_all_unsorted_videos(project, footage):
    video = add_video_file(project, footage())
    fill_metadata(video, depth=4)
    assert project.deployments.get().depth is None


@pytest.mark.parametrize(
    "change",
    [{"frame_rate": 0}, {"frame_rate": "NaN"}, {"frame_rate": "inf"}, {"name": ""}, {"name": "taken"}],
)
def test_a_bad_edit_is_refused_and_changes_nothing(as_admin, project, video, change):
    make_video(project, "taken")
    assert as_admin.patch(f"/api/videos/{video.pk}/", change, "application/json").status_code == 400
    video.refresh_from_db()
    assert (video.name, video.frame_rate) == ("clip", 25)


def test_another_projects_deployment_cannot_be_used(as_admin, project, video):
    theirs = get_or_create_deployment(create_project("Other"), "Secret reef")
    replies = [
        as_admin.patch(f"/api/videos/{video.pk}/", {"deployment": theirs.pk}, "application/json"),
        as_admin.post(
            f"/api/projects/{project.pk}/uploads/",
            {"name": "a.mp4", "size": 9, "deployment": theirs.pk},
            "application/json",
        ),
    ]
    assert [reply.json()["detail"] for reply in replies] == [
        "There is no such deployment in this project."
    ] * 2


def test_deployments_are_checked_and_keep_their_videos(as_admin, project, video):
    new = f"/projects/{project.pk}/deployments/new/"
    assert "latitude" in as_admin.post(new, {"name": "North", "latitude": 91}).context["form"].errors
    assert "already" in as_admin.post(new, {"name": "Test site"}).content.decode()
    as_admin.post(new, {"name": "North", "latitude": -21.9, "longitude": 114, "depth": 12.5})
    assert project.deployments.get(name="North").depth == 12.5
    assert as_admin.delete(f"/api/deployments/{video.deployment_id}/").status_code == 400
    assert project.videos.count() == 1
