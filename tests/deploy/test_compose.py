import subprocess
from contextlib import closing
from http.client import HTTPConnection

import psycopg2
import pytest
import redis
import requests

from tests.deploy.stack import composed
from tests.deploy.visitor import Visitor
from tests.exchange.files import lifeclef
from tests.paths import ROOT


def test_every_server_has_a_health_check_and_only_the_proxy_is_open(tmp_path):
    services = composed(tmp_path, {})
    assert [name for name, each in services.items() if "healthcheck" not in each] == ["secrets"]
    assert [name for name, each in services.items() if "ports" in each] == ["proxy"]
    assert "secrets" not in [volume["source"] for volume in services["proxy"]["volumes"]]


@pytest.mark.parametrize(
    ("given", "opened"),
    [({}, ("127.0.0.1", "8000")), ({"SHOALMARK_PUBLISH": "0.0.0.0:80"}, ("0.0.0.0", "80"))],
)
def test_the_proxy_serves_only_this_machine_unless_told_otherwise(tmp_path, given, opened):
    (port,) = composed(tmp_path, given)["proxy"]["ports"]
    assert (port["host_ip"], port["published"]) == opened


def test_remote_workers_and_a_video_folder_are_settings(tmp_path):
    settings = {"SHOALMARK_LAN": "127.0.0.1", "SHOALMARK_VIDEOS": "/srv/dives"}
    services = composed(tmp_path, settings, "deploy/remote-workers.yml")
    assert [services[name]["ports"][0]["host_ip"] for name in ("postgres", "redis")] == ["127.0.0.1"] * 2
    folder, roots = (
        services["worker"]["volumes"][-1],
        services["worker"]["environment"]["SHOALMARK_VIDEO_ROOTS"],
    )
    assert (folder["source"], folder["target"], folder["read_only"]) == ("/srv/dives", roots, True)


def test_secrets_are_made_once_and_differ_between_installations(tmp_path):
    def made(name):
        (tmp_path / name).mkdir(exist_ok=True)
        subprocess.run(["sh", ROOT / "deploy/make-secrets.sh", tmp_path / name, "a:1", "b:2"], check=True)
        return {path.read_text() for path in (tmp_path / name).iterdir()}

    first = made("one")
    assert made("one") == first
    assert len(first | made("another")) == 12


def test_the_composed_services_work_together(servers, tmp_path):
    """One test, because the stack is costly to start."""
    with servers.site() as services:
        for name in ("worker", "inference"):
            services.start(name)
        admin = Visitor(services).set_up()
        video = admin.add_video(tmp_path / "récif #1.mp4")
        services.wait("worker", "inference")
        admin.wait_for_jobs()

        nginx_sends_video_to_members_only(services, admin, video, tmp_path / "récif #1.mp4")
        assert (services.folder / "data").stat().st_mode & 0o777 == 0o711
        outline = admin.api("POST", f"videos/{video}/outline/", json={"frame": 3, "box": [20, 20, 40, 40]})
        assert "turned off" in outline["notice"]  # which only the inference process says
        a_large_upload_passes(admin, tmp_path)
        too_large_an_upload_is_refused_unread(services, admin)
        each_address_has_its_own_limit(services)
        the_servers_need_their_passwords(services)

        services.stop("web")
        assert [services.healthy(name) for name in ("web", "proxy")] == [False, False]


def nginx_sends_video_to_members_only(services, admin, video, sent):
    url, stored = f"/api/videos/{video}/playback/", f"videos/{video}/playback.mp4"
    whole, part = admin.get(url), admin.get(url, headers={"Range": "bytes=100-199"})
    assert whole.content == (services.folder / "data/media" / stored).read_bytes()
    assert (part.status_code, part.content) == (206, whole.content[100:200])
    headers = [part.headers[name] for name in ("Content-Type", "Cache-Control", "X-Content-Type-Options")]
    assert headers == ["video/mp4", "private, no-cache", "nosniff"]
    assert admin.get(url, headers={"If-None-Match": whole.headers["ETag"]}).status_code == 304
    original = admin.get(f"/api/videos/{video}/original/")
    assert original.content == sent.read_bytes()
    assert original.headers["Content-Disposition"].endswith("r%C3%A9cif%20%231.mp4")

    behind = f"http://127.0.0.1:{services.ports['8000']}{url}"
    direct = admin.send(admin.prepare_request(requests.Request("GET", behind)))
    assert (direct.content, direct.headers["X-Accel-Redirect"]) == (b"", f"/_media/{stored}")
    assert [Visitor(services).get(url).status_code, admin.get(f"/_media/{stored}").status_code] == [401, 404]


def a_large_upload_passes(admin, tmp_path):
    padded = lifeclef(tmp_path / "récif #1.xml", (0, 1, "x")).read_bytes() + b" " * 11_000_000
    job = admin.api("POST", "projects/1/imports/", files={"files": ("récif #1.xml", padded)})
    admin.result(job)


def too_large_an_upload_is_refused_unread(services, admin):
    def announce(length, **headers):
        with closing(HTTPConnection(services.address.removeprefix("http://"), timeout=60)) as sender:
            sender.request(
                "POST", "/api/projects/1/imports/", headers={"Content-Length": str(length), **headers}
            )
            reply = sender.getresponse()
            return reply.status, reply.read().decode()

    assert announce(10**9)[0] == 401
    status, cause = announce(10**12, Cookie=f"shoalmark_session={admin.cookies['shoalmark_session']}")
    assert status == 413 and "the limit is 64.0" in cause


def each_address_has_its_own_limit(services):
    def status(visitor, claimed):
        headers = {"Authorization": "Token mistyped", "X-Forwarded-For": f"2001:db8::{claimed}"}
        return visitor.get("/api/projects/", headers=headers).status_code

    busy, other = Visitor(services, "127.0.0.2"), Visitor(services, "127.0.0.3")
    assert 429 in (status(busy, claimed) for claimed in range(1000))
    assert status(other, 0) == 401


def the_servers_need_their_passwords(services):
    with pytest.raises(psycopg2.OperationalError, match="password"):
        psycopg2.connect(services.secret("database-url"), password="shoalmark")
    with pytest.raises(redis.AuthenticationError):
        redis.Redis("127.0.0.1", services.ports["6379"], retry=None).ping()
    assert redis.from_url(services.secret("redis-url")).exists("_kombu.binding.celery")
