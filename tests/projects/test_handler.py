import gc
import weakref

import pytest
from django.test import RequestFactory

from annotator.config.handler import WSGIHandler
from tests.factories import make_video


class Remembering(WSGIHandler):
    def get_response(self, request):
        response = super().get_response(request)
        self.user = weakref.ref(request.user)
        return response


@pytest.fixture
def serve(client, admin, open_connection):
    """Gives the status, the body, and the handler that answered."""
    client.force_login(admin)
    factory, handler = RequestFactory(), Remembering()
    factory.cookies = client.cookies

    def get(path):
        statuses = []
        response = handler(factory.get(path).environ, lambda status, headers: statuses.append(status))
        body = b"".join(response)
        response.close()
        return statuses[0], body, handler

    gc.disable()
    yield get
    gc.enable()


@pytest.mark.parametrize("path", ["/api/videos/{}/", "/videos/{}/"])
def test_what_a_request_held_is_freed_without_the_collector(serve, video, path):
    status, body, handler = serve(path.format(video.pk))
    assert (status, video.name.encode() in body) == ("200 OK", True)
    assert handler.user() is None


def test_a_remembered_path_still_leads_to_its_own_object(serve, project):
    first, second = make_video(project, name="first"), make_video(project, name="second")
    for video in (first, second, first):
        assert f'"name":"{video.name}"'.encode() in serve(f"/api/videos/{video.pk}/")[1]
