"""An admin's long work, begun so that all of it is in flight at once, and then checked."""

import io
import json
import time
import zipfile

import numpy as np
from django.db import transaction
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from annotator.best import selectors as best
from annotator.core.annotation import Annotation, Coverage, Track
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.jobs.models import Job, JobState
from annotator.projects.models import Role
from annotator.videos.adding import add_video_file
from annotator.videos.ingest import ingest_video
from annotator.videos.selectors import ingest_jobs
from benchmarks.load.members import Upload
from benchmarks.load.stock import footage
from tests.factories import make_video

FISH, FRAMES = 60, 300  # of each import and submission: each fish is on all of these frames
INGESTED_LOOPS, EXPORTED_LOOPS = 16, 25
PIECE = 200_000
STORING = 0.4  # the progress at which an import begins to write


def _shoal(shift):
    frames = np.arange(FRAMES)
    starts = [(60 * (n % 10) + shift, 30 * (n // 10), 40, 20) for n in range(FISH)]
    tracks = (Track.of(frames, np.add(box, np.outer(frames % 5, (1, 1, 0, 0)))) for box in starts)
    return Annotation(tuple(tracks), Coverage.whole(FRAMES))


class Admin:
    def __init__(self, site, stock, crowd):
        self.site, self.stock, self.project = site, stock, stock.project
        self.user, cookie = stock.member("admin", Role.ADMIN)
        self.browser = crowd.browser(cookie)
        self.frame_count = footage(site.folder / "dive.mp4", 640, 360, INGESTED_LOOPS)
        self.exported_frames = footage(site.folder / "long.mp4", 640, 360, EXPORTED_LOOPS)
        self.exported = add_video_file(self.project, site.folder / "long.mp4")
        ingest_video(self.exported, lambda *_: None)
        frames = np.arange(self.exported_frames)
        fish = Track.of(frames, np.tile((10, 10, 40, 20), (len(frames), 1)))
        self.submit(self.exported, self.user, Annotation((fish,), Coverage.whole(len(frames))))

    def submit(self, video, user, annotation):
        store.publish_ground_truths(
            [
                store.write_ground_truth(
                    video, annotation, author=user, kind=GroundTruthKind.DRAWN, submitted=True
                )
            ]
        )

    def upload(self, name, file="dive.mp4"):
        return Upload(
            self.browser, self.project, name, (self.site.folder / file).read_bytes(), self.frame_count
        )


class Work:
    """An upload, an ingest, a consolidation, an import and an export."""

    def __init__(self, admin, name):
        self.admin, self.name, project = admin, name, admin.project
        size = {"width": 640, "height": 360, "frame_count": FRAMES}
        self.fused, self.imported = (
            make_video(project, f"{name}-{end}", **size) for end in ("fused", "imported")
        )
        with transaction.atomic():  # or the server may make a version of the first two alone
            for shift in range(3):
                admin.submit(self.fused, admin.stock.member(f"{name}-{shift}")[0], _shoal(shift))
        self.ingested, self.unfinished = admin.upload(f"{name}-ingested"), admin.upload(f"{name}-unfinished")
        self.unfinished.send(PIECE)

        post, url = admin.browser.post, f"/api/projects/{project.pk}"
        export = {"format": "coco", "source": "admin", "videos": [admin.exported.pk], "images": True}
        self.jobs = {"import": self._import(f"{url}/imports/")}
        while Job.objects.get(pk=self.jobs["import"]).progress < STORING / 2:  # it starts slowly
            time.sleep(0.05)
        self.jobs |= {
            "ingest": ingest_jobs(project.videos.filter(pk=self.ingested.finish())).get().pk,
            "export": post(f"{url}/exports/", export)["id"],
            "consolidation": post(f"/api/videos/{self.fused.pk}/consolidate/")["id"],
        }

    def _import(self, url):
        rows = (
            f"{frame + 1},{n},{x},{y},{w},{h},1,-1,-1,-1"
            for n, track in enumerate(_shoal(0).tracks, 1)
            for frame, (x, y, w, h) in enumerate(track.boxes)
        )
        file = io.BytesIO("\n".join(rows).encode())
        file.name = f"{self.imported.name}.txt"
        body = encode_multipart(BOUNDARY, {"files": file, "format": "mot"})
        return json.loads(self.admin.browser.fetch("POST", url, body, MULTIPART_CONTENT))["id"]

    def rows(self):
        return Job.objects.filter(pk__in=self.jobs.values())

    def wait_until_in_flight(self):
        """Until every job is running and the import has written some rows. Yields any that ended first."""
        written = GroundTruth.with_hidden.filter(video=self.imported, keyframes__isnull=False)
        while not written.exists() or self.rows().filter(state=JobState.QUEUED).exists():
            if self.rows().exclude(finished_at=None).exists():
                break
            time.sleep(0.02)
        for job in self.rows().exclude(state=JobState.RUNNING):
            yield f"'{job.title}' was {job.state}, and not in flight, when the fault came"

    def audit(self):
        yield from self.ingested.audit()
        yield from self.unfinished.audit()
        imported = [store.read_ground_truth(each).object_count for each in self.imported.ground_truths.all()]
        if imported != [FISH * FRAMES]:
            yield f"The import of {FISH * FRAMES} boxes gave ground truths of {imported}"
        if left := GroundTruth.with_hidden.filter(video=self.imported, hidden=True).count():
            yield f"The import left {left} half-written ground truths"
        versions, fused = self.fused.best_ground_truths.count(), best.current_annotation(self.fused)
        if (found := (versions, fused and fused.object_count)) != (1, FISH * FRAMES):
            yield f"Consolidation should give one version of {FISH * FRAMES} boxes, and gave {found}"
        yield from self._audit_export()

    def _audit_export(self):
        if not (url := Job.objects.get(pk=self.jobs["export"]).result.get("download")):
            yield "The export has nothing to download"
            return
        archive = zipfile.ZipFile(io.BytesIO(self.admin.browser.fetch("GET", url)))
        [document] = (json.loads(archive.read(name)) for name in archive.namelist() if name.endswith(".json"))
        pictures = sum(archive.read(name).endswith(b"\xff\xd9") for name in archive.namelist())
        if {pictures, len(document["annotations"])} != {self.admin.exported_frames}:
            yield f"The export has {pictures} whole frames and {len(document['annotations'])} boxes"
