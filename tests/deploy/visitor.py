"""Someone who uses a running stack through its proxy."""

import re

import requests

from annotator.core.video import write_video
from tests.core.video.clips import numbered
from tests.factories import PASSWORD
from tests.servers import wait_for


class Visitor(requests.Session):
    def __init__(self, stack, source="127.0.0.1"):
        super().__init__()
        self.stack, self.trust_env = stack, False
        self.get_adapter("http://").init_poolmanager(1, 1, source_address=(source, 0))
        self.get("/sign-in/")

    def request(self, method, url, headers=None, **options):
        browser = {"X-CSRFToken": self.cookies.get("shoalmark_csrf", ""), "Origin": self.stack.address}
        headers = {**browser, **(headers or {})}
        return super().request(method, self.stack.address + url, headers=headers, timeout=120, **options)

    def api(self, method, path, **options):
        response = self.request(method, f"/api/{path}", **options)
        assert response.ok, response.text[:500] + self.stack.log("web")
        return response.json() if response.content else None

    def set_up(self):
        """Follow the link in the log, and make project 1."""
        [path] = re.findall(rf"{self.stack.address}(/setup/\S+)", self.stack.log("web"))
        self.post(path, {"username": "admin", "password1": PASSWORD, "password2": PASSWORD})
        assert self.post("/projects/new/", {"name": "Reef"}).url.endswith("/projects/1/")
        return self

    def add_video(self, path, first=0):
        """Write 30 numbered frames to `path`, and upload them. Gives the video's id."""
        write_video(path, (numbered(number) for number in range(first, first + 30)), 25)
        upload = self.api(
            "POST", "projects/1/uploads/", json={"name": path.name, "size": path.stat().st_size}
        )
        self.api("PUT", f"uploads/{upload['id']}/?offset=0", data=path.read_bytes())
        return self.api("POST", f"uploads/{upload['id']}/finish/")["id"]

    def wait_for_jobs(self):
        def all_done():
            jobs = self.stack.sql("SELECT state, title, error, crashes FROM jobs_job")
            assert [job for job in jobs if job[2] or job[3]] == []
            return all(job[0] == "done" for job in jobs)

        wait_for(all_done, "The last job", every=0.5)

    def result(self, job):
        self.wait_for_jobs()
        return self.api("GET", f"jobs/{job['id']}/")["result"]
