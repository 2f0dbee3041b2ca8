"""A stand-in for WoRMS's REST service, on a local port. Its records are made up, in the published shape."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit


def record(aphia_id, name, family, valid=None, **more):
    return {
        "AphiaID": aphia_id,
        "scientificname": name,
        "authority": "(Author, 1830)",
        "status": "unaccepted" if valid else "accepted",
        "rank": "Species",
        "valid_AphiaID": valid or aphia_id,
        "genus": name.split()[0],
        "family": family,
        "isMarine": 1,
        "match_type": "exact",
    } | more


TANG = record(1, "Zebrasoma scopas", "Acanthuridae")
CHROMIS = record(3, "Pycnochromis margaritifer", "Pomacentridae")
MATCHES = {
    "Caranx": [record(7, "Caranx", "Carangidae", rank="Genus")],
    "Clupeidae": [record(8, "Clupeidae", "Clupeidae", rank="Family", genus=None)],
    "Zebrasoma scopas": [TANG],
    "Zebrasoma scopus": [TANG | {"match_type": "near_1"}],
    "Chromis margaritifer": [record(2, "Chromis margaritifer", "Labridae", valid=3)],
    "Coris dubia": [record(4, "Coris dubia", "Labridae"), record(5, "Coris dubia", "Gobiidae")],
    "Coris deleta": [{"AphiaID": 6, "scientificname": None, "status": "deleted", "valid_AphiaID": None}],
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body = self.server.fault or self.answer(urlsplit(self.path))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def answer(self, url):
        if url.path == "/rest/AphiaRecordByAphiaID/3":
            return 200, json.dumps(CHROMIS)
        names = parse_qs(url.query).get("scientificnames[]", [])
        if url.path != "/rest/AphiaRecordsByMatchNames" or not 0 < len(names) <= 50:
            return 400, ""
        if self.server.failing.intersection(names):
            return 503, ""
        self.server.asked += names
        groups = [MATCHES.get(name, []) for name in names]
        return (200, json.dumps(groups)) if any(groups) else (204, "")

    def log_message(self, *arguments):
        pass


@contextmanager
def stand_in(settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.fault, server.failing = [], None, set()
        settings.WORMS_URL = f"http://127.0.0.1:{server.server_port}/rest"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
