from uuid import uuid4

from rest_framework.test import APIClient


def at(frame, x=0, **fields):
    return {"frame": frame, "box": [x, 0, 10, 10], **fields}


class Tab:
    """One client of a ground truth's API. Its base revision moves only when it calls `refresh`."""

    def __init__(self, truth, user=None):
        self.url = f"/api/ground-truths/{truth.pk}/"
        self.http = APIClient()
        self.http.force_login(user or truth.author)
        self.name, self.sequence, self.base = uuid4().hex, 0, 0

    def get(self, path="", **query):
        return self.http.get(self.url + path, query)

    def post(self, path, body=None):
        return self.http.post(self.url + path, body, format="json")

    def refresh(self):
        self.base = self.get().json()["revision"]
        return self

    def prepare(self, *tracks, **fields):
        self.sequence += 1
        return {"sequence": self.sequence, "base_revision": self.base, "tracks": tracks, **fields}

    def send(self, *edits):
        return self.post("edits/", {"client": self.name, "edits": edits})

    def edit(self, key, **change):
        response = self.send(self.prepare({"key": key, **change}))
        assert response.status_code == 200, response.json()
        return response.json()

    def tracks(self, **query):
        return self.get("tracks/", **query).json()["tracks"]

    def paths(self):
        """For each track, the x of each keyframe by frame."""
        return {t["key"]: {k["frame"]: k["box"][0] for k in t["keyframes"]} for t in self.tracks()}
