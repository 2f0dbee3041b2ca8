"""Reading every page, and the forms and scripts in it."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from traceback import format_exception

from tests.access.world import LISTED, highest, url_of

ABOUT_THE_API = ("site:schema",)  # slow, and made from the source alone


def readable(world):
    """(name, rank, url) of every route that answers a GET."""
    for name in LISTED:
        if (rank := highest(name, "GET")) is not None and name not in ABOUT_THE_API:
            yield name, rank, url_of(world, name)


def is_page(response):
    return response.get("Content-Type", "").startswith("text/html") and not response.streaming


def crash(response):
    """The end of the traceback behind a 500, or nothing."""
    if response.status_code < 500:
        return ""
    return "".join(format_exception(*response.exc_info)[-3:]) if response.exc_info else "500"


@dataclass
class Form:
    method: str
    action: str
    fields: dict = field(default_factory=dict)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.forms, self._form, self._select = [], [], None, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = {name: value or "" for name, value in attributes}
        self.elements.append((tag, given))
        if tag == "form":
            self._form = Form(given.get("method", "get").lower(), given.get("action", ""))
            self.forms.append(self._form)
        elif self._form and tag == "option" and self._select:
            self._form.fields[self._select] = self._form.fields[self._select] or given.get("value", "")
        elif self._form and tag in ("input", "select", "textarea", "button") and given.get("name"):
            self._select = given["name"] if tag == "select" else None
            filler = "5" if "required" in given and tag != "select" else ""
            if given["name"] != "csrfmiddlewaretoken" and given.get("type") != "file":
                self._form.fields.setdefault(given["name"], given.get("value") or filler)

    def handle_endtag(self, tag):
        if tag == "form":
            self._form = None
