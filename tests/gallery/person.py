"""Somebody who uses the gallery through its API, and the proposals that they meet."""

from django.test import Client

from annotator.assist.preannotation import publish_detector_run, write_imported_run
from annotator.core.annotation import Annotation, Coverage
from annotator.core.progress import no_progress
from annotator.groundtruth import store
from annotator.groundtruth.services import free_ground_truths


def propose(video, *tracks):
    found = Annotation(tracks, Coverage.whole(video.frame_count))
    publish_detector_run(write_imported_run(video, found, "A detector", no_progress))


class Person:
    def __init__(self, user, project):
        self.user, self.project, self.client = user, project, Client()
        self.client.force_login(user)

    def send(self, method, url, status=200, **body):
        response = getattr(self.client, method)(url, body, content_type="application/json")
        assert response.status_code == status, response.content
        return response.json() if response.content else None

    def deal(self, **asked):
        """A page as it is shown, with what the dealer said."""
        dealt = self.send("post", f"/api/projects/{self.project.pk}/gallery/", **asked)
        return dealt | (self.show(dealt) if dealt["page"] else {"tiles": [], "stretches": []})

    def show(self, page):
        return self.send("get", f"/api/gallery/pages/{page['page']}/")

    def confirm(self, page, *corrections):
        """Each tile is a fish, unless the correction in its place says otherwise. Returns those too late."""
        corrections += ({},) * len(page["tiles"])
        verdicts = [
            {"tile": t["id"], "is_fish": True} | c for t, c in zip(page["tiles"], corrections, strict=False)
        ]
        searched = [stretch["id"] for stretch in page["stretches"]]
        return self.send(
            "put",
            f"/api/gallery/pages/{page['page']}/",
            verdicts=verdicts,
            searched=searched,
            skip_unlisted_taxa=True,
        )["left_alone"]

    def take_back(self, page):
        return self.send("delete", f"/api/gallery/pages/{page['page']}/")["left_alone"]

    def work(self, video):
        return free_ground_truths(self.user).get(video=video)

    def counted(self, video):
        """What of their work on the video counts."""
        work = free_ground_truths(self.user).filter(video=video, submitted_revision__isnull=False).first()
        return store.read_submission(work) if work else Annotation()

    def spans(self, video):
        return sorted(Coverage.of_frames(track.frames).as_lists() for track in self.counted(video).tracks)
