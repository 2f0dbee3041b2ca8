"""Simulated annotators, who make the requests of frontend/src/sync, and an admin who adds video."""

import json

from annotator.groundtruth.models import GroundTruth, Object
from annotator.videos.files import original_path
from annotator.videos.models import Video
from benchmarks.load.person import Person, differences

KEYFRAMES_A_FISH, EDITS_A_SUBMISSION, EDITS_A_WINDOW = 12, 150, 8


class Annotator(Person):
    """Draws or moves a box every second or so, and looks at the fish of the next frames now and then."""

    def __init__(self, draft, *arguments):
        super().__init__(*arguments)
        self.draft, self.url = draft, f"/api/ground-truths/{draft.pk}/"
        self.boxes, self.edits = {}, 0

    def act(self):
        self._open()
        for _ in range(EDITS_A_SUBMISSION):
            if not self.pause(0.4, 1.6):
                return
            self._edit()
        self.browser.post(f"{self.url}submit/")

    def _open(self):
        video = f"/api/videos/{self.draft.video_id}/"
        self.browser.visit(f"/ground-truths/{self.draft.pk}/")
        for path in (self.url, f"{self.url}events/", f"{self.url}proposals/", f"{video}times/"):
            self.browser.fetch("GET", path)
        self.browser.fetch("GET", f"{video}playback/", Range="bytes=0-")
        page = self.browser.get(f"{self.url}tracks/", limit=2000)
        while page["next"]:
            page = self.browser.get(f"{self.url}tracks/", after=page["next"])

    def _edit(self):
        key, frame = (
            f"new-{self.edits // KEYFRAMES_A_FISH}",
            self.random.randrange(self.draft.video.frame_count),
        )
        box = [self.random.randrange(500), self.random.randrange(300), 40, 20]
        edit = {
            "sequence": self.edits + 1,
            "base_revision": self.edits,
            "tracks": [{"key": key, "put": [{"frame": frame, "box": box}]}],
            "cover": [[frame, frame + 1]],
        }
        self.browser.post(f"{self.url}edits/", {"client": "tab", "edits": [edit]})
        self.boxes[key, frame], self.edits = tuple(box), self.edits + 1
        if self.edits % EDITS_A_WINDOW == 0:
            self.browser.fetch("GET", f"{self.url}objects/?start={frame}")

    def audit(self):
        drawn = Object.objects.filter(ground_truth=self.draft, track__key__startswith="new-")
        rows = drawn.values_list("track__key", "frame", "x", "y", "w", "h")
        yield from differences("boxes", self.boxes, {row[:2]: row[2:] for row in rows})
        if (revision := GroundTruth.objects.get(pk=self.draft.pk).revision) != self.edits:
            yield f"{self.edits} edits made {revision} revisions"


class Upload:
    """One file, sent as frontend/src/screens/upload/transfer.ts sends it."""

    def __init__(self, browser, project, name, content, frame_count):
        self.browser, self.project, self.name = browser, project, name
        self.content, self.frame_count = content, frame_count
        about = {"name": f"{name}.mp4", "size": len(content)}
        self.receipt = browser.post(f"/api/projects/{project.pk}/uploads/", about)
        self.url = f"/api/uploads/{self.receipt['id']}/"

    def send(self, size=None, **options):
        at = self.receipt["received"]
        piece = self.content[at : at + (size or self.receipt["chunk_size"])]
        reply = self.browser.fetch(
            "PUT", f"{self.url}?offset={at}", piece, "application/octet-stream", **options
        )
        self.receipt = json.loads(reply)
        if self.receipt["received"] < at:
            raise AssertionError(
                f"{self.name}: of {at} acknowledged bytes, {self.receipt['received']} remain"
            )

    def finish(self, **options):
        """Gives the video's id."""
        while self.receipt["received"] < len(self.content):
            self.send()
        return json.loads(self.browser.fetch("POST", f"{self.url}finish/", **options))["id"]

    def audit(self):
        videos = Video.objects.filter(project=self.project, name=self.name)
        if (found := list(videos.values_list("state", "frame_count"))) != [("ready", self.frame_count)]:
            yield f"{self.name} should be one ready video of {self.frame_count} frames, and is {found}"
        elif original_path(videos.get()).read_bytes() != self.content:
            yield f"{self.name} is not the file that was sent"


class Uploader(Person):
    """Adds another video whenever the last is checked, so that one is being ingested all the time."""

    def __init__(self, project, content, frame_count, *arguments):
        super().__init__(*arguments)
        self.project, self.content, self.frame_count = project, content, frame_count
        self.uploads = []

    def act(self):
        name = f"dive-{len(self.uploads)}"
        self.uploads.append(Upload(self.browser, self.project, name, self.content, self.frame_count))
        video = self.uploads[-1].finish()
        while self.pause(1.2, 1.2) and self.browser.get(f"/api/videos/{video}/")["state"] == "pending":
            self.browser.visit(f"/videos/{video}/")  # its progress bar
        while self.pause(3, 3) and b'id="scan"' in self.browser.fetch("GET", f"/videos/{video}/"):
            pass

    def audit(self):
        for upload in self.uploads:
            yield from upload.audit()


class BigScreen(Person):
    """The event's leaderboards, which refresh by themselves."""

    def __init__(self, link, *arguments):
        super().__init__(*arguments)
        self.link = link

    def act(self):
        self.browser.visit(f"{self.link}screen/")
        self.pause(1.2, 1.2)

    def audit(self):
        return ()
