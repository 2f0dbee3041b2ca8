"""The faults. Each strikes, holds for a while, mends what an operator would, and yields what went wrong."""

import errno
import time
from contextlib import contextmanager

from annotator.jobs.runner import MAX_CRASHES
from annotator.videos.models import Video
from annotator.videos.selectors import ingest_jobs
from benchmarks.faults.work import INGESTED_LOOPS, PIECE
from benchmarks.load.browser import NO_REPLY, Refused
from benchmarks.load.crowd import settle
from benchmarks.load.servers import kill
from benchmarks.load.stock import footage

DOWN_SECONDS, FULL_SECONDS = 8, 15
QUICK_SECONDS = 3  # a click that waits for 5 is lost to its player


def worker(site, work):
    kill(site.part("celery"))
    return ()


def web(site, work):
    kill(site.part("annotator.site.web_server"))
    return ()


def serve(site, work):
    site.serve.kill()
    site.serve.start()
    return ()


def redis(site, work):
    site.redis.kill()
    began = time.monotonic()
    work.unfinished.finish()  # which queues a job
    if (took := time.monotonic() - began) > QUICK_SECONDS:
        yield f"Without Redis, queueing a job held its request for {took:.0f} s"
    time.sleep(DOWN_SECONDS)
    site.redis.start()


def postgresql(site, work):
    site.postgresql.kill()
    yield from _refused(work, 503, "database")
    time.sleep(DOWN_SECONDS)
    site.postgresql.start()


def data_disk(site, work):
    with _full(site.data) as top_up:
        yield from _refused(work, 507, "disk is full")
        top_up(FULL_SECONDS)


def database_disk(site, work):
    with _full(site.database) as top_up:
        top_up(FULL_SECONDS)
    site.postgresql.start()  # it stops itself if it cannot write its log
    return ()


def _refused(work, status, cause):
    try:
        for _ in range(3):  # a job that fails gives a little room back
            work.unfinished.send(PIECE, patient=False)
    except Refused as refusal:
        if refusal.status != status or cause not in str(refusal):
            yield f"An upload should get {status} and the cause, and got {refusal}"
    else:
        yield "An upload was acknowledged during the fault"


@contextmanager
def _full(disk):
    """Gives a function that keeps it full for some seconds, as another program that writes there would."""
    ballast = disk / "ballast"

    def top_up(seconds):
        until = time.monotonic() + seconds
        while True:
            try:
                file.write(bytes(2**20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
                if time.monotonic() >= until:
                    return
                time.sleep(0.05)

    with ballast.open("wb", buffering=0) as file:
        top_up(0)
        yield top_up
    ballast.unlink()


def decoder(admin):
    """One video crashes the web process that first opens it, and another the worker that ingests it."""
    for frame in (0, 30):
        footage(admin.site.folder / f"{frame}.mp4", 640, 360, INGESTED_LOOPS, f"crash at {frame}")
    try:
        admin.upload("crashes-at-once", "0.mp4").finish()
        yield "A video whose first frame crashes the decoder was accepted"
    except Refused as refusal:
        if "may be damaged" not in str(refusal):
            yield f"A video whose first frame crashes the decoder was never refused: {refusal}"
    video = admin.upload("crashes-later", "30.mp4").finish()
    jobs = ingest_jobs(Video.objects.filter(pk=video))
    yield from settle(jobs)
    if f"stopped {MAX_CRASHES} times" not in admin.browser.fetch("GET", f"/videos/{video}/").decode():
        yield "The page of a video that crashes the decoder does not say so"
    admin.browser.submit(f"/videos/{video}/delete/")
    jobs.delete()


# Each fault, and the failures that clients may see during it. They retry all of these.
FAULTS = {
    "worker": (worker, set()),
    "web": (web, {NO_REPLY}),
    "serve": (serve, {NO_REPLY}),
    "redis": (redis, set()),
    "postgresql": (postgresql, {503}),
    "data-disk": (data_disk, {503, 507}),
    "database-disk": (database_disk, {503, 507}),
}
