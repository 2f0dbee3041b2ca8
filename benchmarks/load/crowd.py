"""Simulated people who come, work and go together, and the check of what they leave in the database."""

import random
import threading
import time
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from annotator.jobs.models import Job, JobState
from benchmarks.load.browser import Browser
from benchmarks.load.members import Annotator
from benchmarks.load.players import Diver, Matcher

MATCHERS = 0.25  # of the players
SETTLE_SECONDS = 600


class Crowd:
    def __init__(self, site, stock, *, players, annotators, clicks_a_second, arrival_seconds):
        self.site, self.requests, self.closing = site, [], threading.Event()
        chance, matchers = random.Random(0), round(MATCHERS * players)

        def arriving(cookie=None):
            return self.browser(cookie), self.closing, chance.uniform(0, arrival_seconds)

        self.divers = [Diver(clicks_a_second, stock, *arriving()) for _ in range(players - matchers)]
        self.matchers = [Matcher(stock, *arriving()) for _ in range(matchers)]
        self.annotators = [Annotator(draft, *arriving(cookie)) for cookie, draft in stock.drafts(annotators)]
        self.people = [*self.divers, *self.matchers, *self.annotators]

    def browser(self, cookie=None):
        return Browser(self.site.port, self.requests, cookie)

    def start(self):
        for person in self.people:
            person.start()

    def stop(self):
        self.closing.set()
        for person in self.people:
            person.join()

    def acknowledged(self):
        return {
            "clicks": sum(len(each.clicks) for each in self.divers),
            "answers": sum(len(each.answers) for each in self.matchers),
            "edits": sum(each.edits for each in self.annotators),
        }

    def audit(self):
        for person in self.people:
            found = [f"gave up: {person.trouble}"] if person.trouble else person.audit()
            yield from (f"{type(person).__name__}: {each}" for each in found)


def settle(jobs):
    """Wait until none of these jobs is running or due. Yields those that never got there."""
    deadline = time.monotonic() + SETTLE_SECONDS
    connection.close()  # the database may have been killed since it was last used

    def busy():
        active = jobs.filter(state__in=[JobState.QUEUED, JobState.RUNNING])
        return active.exclude(due_at__gt=timezone.now() + timedelta(minutes=1))

    while busy().exists() and time.monotonic() < deadline:
        time.sleep(0.5)
    yield from (f"The job '{job.title}' is still {job.state}" for job in busy())


def failed_jobs():
    return [f"The job '{job.title}' failed: {job.error}" for job in Job.objects.filter(state=JobState.FAILED)]
