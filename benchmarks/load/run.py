"""One load run, and its report."""

import os
import time
from collections import Counter, defaultdict
from contextlib import suppress

import numpy as np
import psutil
from django.db import connection

from annotator.jobs.models import Job, JobState
from annotator.projects.models import Role
from annotator.videos.ingest import SCAN_JOB
from annotator.videos.selectors import INGEST_JOB
from benchmarks.load.browser import by_route
from benchmarks.load.crowd import Crowd, failed_jobs, settle
from benchmarks.load.members import BigScreen, Uploader
from benchmarks.load.servers import family
from benchmarks.load.stock import footage, stock
from benchmarks.yardstick import speed, yardstick
from games.flash.models import Click

VIDEOS, CROPS_PER_SPECIES, HD_LOOPS = 4, 100, 30


def run(site, target, given):
    """Gives what went wrong."""
    stocked = stock(site.folder, VIDEOS, CROPS_PER_SPECIES)
    frame_count = footage(site.folder / "hd.mp4", 1920, 1080, HD_LOOPS)
    pace = {"clicks_a_second": given.clicks, "arrival_seconds": given.arrival}
    crowd = Crowd(site, stocked, players=target.players, annotators=target.annotators, **pace)
    admin = crowd.browser(stocked.member("admin", Role.ADMIN)[1])
    content = (site.folder / "hd.mp4").read_bytes()
    uploader = Uploader(stocked.project, content, frame_count, admin, crowd.closing)
    crowd.people += [uploader, BigScreen(stocked.link, crowd.browser(), crowd.closing)]
    site.serve.start()

    seconds, before = given.arrival + given.seconds, _processor_seconds(site)
    crowd.start()
    connections, ingesting, speeds = _watch(site, seconds)
    used, timed = _processor_seconds(site) - before, list(crowd.requests)
    crowd.stop()  # everyone ends their level in one instant, which is checked and not timed

    p95 = _report(timed, seconds)
    median, late = np.percentile([wait for each in crowd.divers for wait in each.waits], [50, 95])
    print(f"From a click to its points: median {median:.2f} s, p95 {late:.2f} s")
    print("Cores used:", ", ".join(f"{name} {spent / seconds:.2f}" for name, spent in used.items()))
    each = (f"{name} {1000 * used[name] / len(timed):.1f}" for name in ("web", "PostgreSQL") if name in used)
    print("Processor milliseconds for each request:", ", ".join(each))
    print(speed(speeds))
    print(f"An ingest of 1080p was running {ingesting:.0%} of the time: {len(uploader.uploads)} videos")
    if connections:
        print(f"At most {connections} connections to PostgreSQL, of its default 100")
    print("Acknowledged:", ", ".join(f"{count:,} {what}" for what, count in crowd.acknowledged().items()))
    too_late = Click.objects.filter(outcome="timing").count()
    print(f"Clicks that came too late to score: {too_late}", flush=True)

    errors = Counter((each.route, each.status) for each in crowd.requests if not 200 <= each.status < 400)
    problems = [f"{route} gave {status or 'no reply'} {n} times" for (route, status), n in errors.items()]
    problems += [*settle(Job.objects.all()), *failed_jobs(), *crowd.audit()]
    if logged := [
        line for line in site.serve.log.read_text().splitlines() if "ERROR" in line or "is locked" in line
    ]:
        problems.append(f"The server logged {len(logged)} errors, first: {logged[0]}")
    if too_late:
        problems.append(f"{too_late} clicks came too late to score")
    if target.p95_ms and p95 >= target.p95_ms:
        problems.append(f"The 95th percentile is {p95:.0f} ms, and the target is under {target.p95_ms}")
    return problems


def _watch(site, seconds):
    """The most connections to PostgreSQL, the share of the time in which an ingest ran, and yardsticks."""
    most, ingesting, speeds, until = 0, [], [], time.monotonic() + seconds
    while (left := until - time.monotonic()) > 0:
        time.sleep(min(left, 2))
        ingesting.append(Job.objects.filter(kind__in=[INGEST_JOB, SCAN_JOB], state=JobState.RUNNING).exists())
        speeds.append(yardstick())
        if site.postgresql:
            with connection.cursor() as cursor:
                cursor.execute("SELECT sum(numbackends) FROM pg_stat_database")
                most = max(most, cursor.fetchone()[0])
    return most, np.mean(ingesting), speeds


def _processor_seconds(site):
    parts = {"web": site.part("annotator.site.web_server"), "worker": site.part("celery")}
    if site.postgresql:
        parts |= {"PostgreSQL": site.postgresql.process, "Redis": site.redis.process}
    spent = Counter({"this script": sum(os.times()[:2])})
    for name, process in parts.items():
        for each in family(process):
            with suppress(psutil.NoSuchProcess):
                spent[name] += sum(each.cpu_times()[:4])
    machine = psutil.cpu_times()
    spent["other programs"] = machine.user + machine.nice + machine.system - spent.total()
    return spent


def _report(requests, seconds):
    """Gives the 95th percentile of them all, in milliseconds."""
    print(f"{'':58} {'requests':>8} {'median':>7} {'p95':>6} {'p99':>6} {'most':>6} (ms)")
    routes = sorted(by_route(requests).items(), key=lambda each: -len(each[1]))
    for route, some in [*routes, ("All", requests)]:
        median, p95, p99, most = np.percentile([1000 * each.seconds for each in some], [50, 95, 99, 100])
        print(f"{route:58} {len(some):8,} {median:7.0f} {p95:6.0f} {p99:6.0f} {most:6.0f}")
    print(f"{len(requests) / seconds:.0f} requests a second")
    began, halves = min(each.sent for each in requests), defaultdict(list)
    for each in requests:
        halves[(each.sent - began) // 30].append(1000 * each.seconds)
    print("p95 of each half minute:", *(f"{np.percentile(halves[n], 95):.0f}" for n in sorted(halves)))
    return p95
