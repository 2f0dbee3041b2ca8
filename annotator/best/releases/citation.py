import re

from annotator.best.releases.models import Release

_TEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


def plain(release: Release, url: str) -> str:
    return (
        f"{'; '.join(release.creators)} ({release.date.year}). {release.title} [Data set]. "
        f"{release.project.name}. {url} (SHA-256 {release.checksum})"
    )


def bibtex(release: Release, url: str) -> str:
    fields = {
        "author": " and ".join(map(_tex, release.creators)),
        "title": f"{{{_tex(release.title)}}}",
        "year": release.date.year,
        "publisher": _tex(release.project.name),
        "url": url,
        "note": f"Data set. SHA-256 {release.checksum}",
    }
    body = ", ".join(f"{name} = {{{value}}}" for name, value in fields.items())
    return f"@misc{{shoalmark-{release.checksum[:8]}, {body}}}"


def _tex(text: str) -> str:
    return re.sub(r"[\\~^{}&%$#_]", lambda found: _TEX.get(found[0], "\\" + found[0]), text)
