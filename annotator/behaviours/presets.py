"""A project's named rules, and what solitary and pairing mean for each species."""

from dataclasses import asdict
from typing import Any

from annotator.behaviours.models import Presets
from annotator.core.behaviour.presets import MEANINGS, NAMED_RULES
from annotator.core.behaviour.rules import Rule
from annotator.core.errors import InputError
from annotator.core.names import name_key
from annotator.projects.models import Project

Entry = dict[str, Any]
MOST = 300  # The limit applies to rules and to meanings separately, so that the table fits in one form.


def _papers(project: Project) -> Presets:
    return Presets(
        project=project,
        rules=[{"name": name, "rule": asdict(rule)} for name, rule in NAMED_RULES.items()],
        meanings=[
            {"species": name, "solitary": one, "pairing": two} for name, (one, two) in MEANINGS.items()
        ],
    )


def of(project: Project) -> Presets:
    return Presets.objects.filter(project=project).first() or _papers(project)


def store(project: Project, *, rules: list[Entry], meanings: list[Entry]) -> None:
    """Replace both lists. If two entries have the same name, the later one takes the place of the earlier."""
    fields = {"rules": _distinct(rules, "name"), "meanings": _distinct(meanings, "species")}
    if max(map(len, fields.values())) > MOST:
        raise InputError(f"A project keeps at most {MOST} rules and {MOST} species. Remove some first.")
    Presets.objects.update_or_create(project=project, defaults=fields)


def _distinct(entries: list[Entry], field: str) -> list[Entry]:
    return list({name_key(entry[field]): entry for entry in entries}.values())


def put_rule(project: Project, name: str, rule: Rule) -> None:
    current = of(project)
    store(project, rules=[*current.rules, {"name": name, "rule": asdict(rule)}], meanings=current.meanings)


def remove_rule(project: Project, name: str) -> None:
    current = of(project)
    store(project, rules=[each for each in current.rules if each["name"] != name], meanings=current.meanings)


def restore(project: Project) -> None:
    """Bring back the paper's entries. The project's own additions stay."""
    current, papers = of(project), _papers(project)
    store(project, rules=current.rules + papers.rules, meanings=current.meanings + papers.meanings)
