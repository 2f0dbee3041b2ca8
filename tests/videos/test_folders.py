from urllib.parse import urlencode

import pytest

from annotator.jobs.models import Job
from annotator.videos.models import Video


@pytest.fixture
def root(footage, settings):
    """A root with two videos, and links to a video and a folder that lie outside it."""
    root = footage("root/one.mp4").parent
    footage("root/day 2/two.mp4", first=50)
    outside = footage("root-private/secret.mp4", first=100)
    (root / "link.mp4").symlink_to(outside)
    (root / "door").symlink_to(outside.parent)
    settings.VIDEO_ROOTS = [root.resolve()]
    return root


@pytest.fixture
def url(project):
    return lambda path: f"/projects/{project.pk}/videos/add/folder/?{urlencode({'path': path})}"


def test_a_folder_is_estimated_and_then_added_in_place(as_admin, root, url, run_jobs):
    assert [child.name for child in as_admin.get(url(root)).context["subfolders"]] == ["day 2"]
    page = as_admin.post(url(root)).context
    assert (page["new"], Video.objects.count(), Job.objects.count()) == (2, 0, 0)
    as_admin.post(url(root), {"add": ""})
    run_jobs()
    videos = list(Video.objects.all())
    assert [(video.name, video.state, bool(video.original)) for video in videos] == [
        ("one", "ready", False),
        ("two", "ready", False),
    ]
    assert page["estimate"].footage_seconds == pytest.approx(2.4)
    assert page["estimate"].playback_bytes == pytest.approx(
        sum(each.playback.size for each in videos), rel=0.3
    )
    again = as_admin.post(url(root)).context
    assert (again["new"], again["known"]) == (0, 2)


@pytest.mark.parametrize(
    "path", ["{root}/..", "{root}/../root-private", "{root}-private", "{root}/door", "", "\0"]
)
def test_nothing_outside_the_roots_can_be_seen_or_added(as_admin, root, url, path):
    address = url(path.format(root=root))
    replies = [as_admin.get(address), as_admin.post(address), as_admin.post(address, {"add": ""})]
    assert [reply.status_code for reply in replies] == [400] * 3
    assert not Job.objects.exists()


def test_a_bad_file_is_named_on_the_list_and_the_rest_are_added(as_admin, project, root, url, run_jobs):
    (root / "broken.mp4").write_text("not a video")
    as_admin.post(url(root), {"add": ""})
    run_jobs()
    assert list(Video.objects.values_list("deployment__name", "state")) == [
        ("Unsorted", "ready"),
        ("day 2", "ready"),
    ]
    assert "broken.mp4: not a video" in as_admin.get(f"/projects/{project.pk}/videos/").content.decode()
