"""A small site on the real web server. Its arguments are the listening socket's number and a folder."""

import os
import socket
import sys
import time
from pathlib import Path

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse, StreamingHttpResponse
from django.urls import path

from annotator.site import web_server

PROCESSES = 2
MAX_BODY_BYTES = 64 * 1024**2


def wait_for_release():
    while not (folder / "released").exists():
        time.sleep(0.02)


def describe(request):
    if int(request.headers.get("Content-Length") or 0) >= MAX_BODY_BYTES:
        return HttpResponse("Too large", status=413)
    length = sum(map(len, iter(lambda: request.read(2**20), b"")))
    forwarded = request.headers.get("X-Forwarded-For")
    return HttpResponse(f"{os.getpid()} {request.META['REMOTE_ADDR']} {forwarded} {length}")


def hold(request):
    """Sends one line, and keeps its thread until the file `released` exists."""

    def lines():
        yield "held\n"
        wait_for_release()
        yield "released\n"

    return StreamingHttpResponse(lines())


def video(request):
    from annotator.common.downloads import send_file

    return send_file(request, folder / "video")


def allowance(request):
    return HttpResponse(status=204 if int(request.headers["X-Upload-Length"]) < MAX_BODY_BYTES else 413)


urlpatterns = [
    path("stamp", lambda request: HttpResponse(request.headers["X-Request-Start"])),
    path("api/upload-allowance/", allowance),
    path("", describe),
    path("hold", hold),
    path("video", video),
    path("crash", lambda _: os._exit(1)),
]

if __name__ == "__main__":
    folder = Path(sys.argv[2])
    settings.configure(
        ROOT_URLCONF=__name__,
        ALLOWED_HOSTS=["*"],
        ACCEL_REDIRECT="",
        MIDDLEWARE=["django.middleware.common.CommonMiddleware"],
    )
    web_server.run_web_server(get_wsgi_application(), socket.socket(fileno=int(sys.argv[1])), PROCESSES)
