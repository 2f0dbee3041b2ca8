"""A small crowd plays and works through each fault in turn."""

import time
from collections import Counter

from annotator.common.outages import Outage
from annotator.jobs.models import Job, JobState
from annotator.site.processes import SHORTEST_LIFE_SECONDS
from benchmarks.faults import faults
from benchmarks.faults.work import Admin, Work
from benchmarks.load.browser import NO_REPLY
from benchmarks.load.crowd import Crowd, failed_jobs, settle
from benchmarks.load.stock import stock


def run(site, names):
    """Gives what went wrong."""
    stocked = stock(site.folder, videos=1, crops_per_species=5)
    crowd = Crowd(site, stocked, players=4, annotators=2, clicks_a_second=1.5, arrival_seconds=1)
    admin, problems = Admin(site, stocked, crowd), []
    site.serve.start()
    crowd.start()
    for name in names:
        time.sleep(SHORTEST_LIFE_SECONDS)  # or `serve` takes a killed process for one that cannot start
        began, before = time.monotonic(), len(crowd.requests)
        if name == "decoder":
            found, allowed = list(faults.decoder(admin)), {NO_REPLY, 400}
        else:
            fault, allowed = faults.FAULTS[name]
            found = list(_through(fault, site, Work(admin, name)))
        seen = Counter(each.status for each in crowd.requests[before:] if not 200 <= each.status < 400)
        found += [f"{seen[status]} requests got {status or 'no reply'}" for status in seen.keys() - allowed]
        answers = ", ".join(f"{n} x {status or 'no reply'}" for status, n in seen.items()) or "none"
        verdict = "; ".join(found) or "ok"
        print(f"{name}: {verdict} ({time.monotonic() - began:.0f} s; failed requests: {answers})", flush=True)
        problems += [f"{name}: {each}" for each in found]
    crowd.stop()
    print("Acknowledged:", ", ".join(f"{count:,} {what}" for what, count in crowd.acknowledged().items()))
    problems += [f"No {what} were made" for what, count in crowd.acknowledged().items() if not count]
    return [*problems, *settle(Job.objects.all()), *failed_jobs(), *crowd.audit()]


def _through(fault, site, work):
    yield from work.wait_until_in_flight()
    yield from fault(site, work)
    work.unfinished.finish()
    yield from settle(work.rows())
    yield from settle(Job.objects.filter(title__contains=work.name))
    # Only a full disk may fail a job. It must say so, and Retry must finish it.
    explained = Job.objects.filter(state=JobState.FAILED, error=Outage.DISK.explanation)
    retried = list(explained) if fault in (faults.data_disk, faults.database_disk) else []
    for job in retried:
        work.admin.browser.post(f"/api/jobs/{job.pk}/", {"action": "retry"})
    yield from settle(Job.objects.filter(pk__in=[job.pk for job in retried]))
    again = work.rows().filter(crashes__gt=0).count()
    print(f"  jobs started again: {again}; failed and retried: {len(retried)}")
    yield from failed_jobs()
    yield from work.audit()
