"""A project's named rules, and what solitary and pairing mean for each species."""

from dataclasses import asdict
from typing import Any

from annotator.behaviours.models import Presets
from annotator.core.behaviour.rules import NAMED_RULES, PRESET_MEANINGS, Rule
from annotator.core.errors import InputError
from annotator.core.species_names import name_key
from annotator.projects.models import Project

PresetEntry = dict[str, Any]
MAX_PRESETS = (
    300  # The limit applies to rules and to meanings separately, so that the table fits in one form.
)


def _paper_presets(project: Project) -> Presets:
    return Presets(
        project=project,
        rules=[{"name": name, "rule": asdict(rule)} for name, rule in NAMED_RULES.items()],
        meanings=[
            {"species": name, "solitary": one, "pairing": two} for name, (one, two) in PRESET_MEANINGS.items()
        ],
    )


def project_presets(project: Project) -> Presets:
    return Presets.objects.filter(project=project).first() or _paper_presets(project)


def save_presets(project: Project, *, rules: list[PresetEntry], meanings: list[PresetEntry]) -> None:
    """Replace both lists. If two entries have the same name, the later one takes the place of the earlier."""
    fields = {"rules": _distinct_by(rules, "name"), "meanings": _distinct_by(meanings, "species")}
    if max(map(len, fields.values())) > MAX_PRESETS:
        raise InputError(
            f"A project keeps at most {MAX_PRESETS} rules and {MAX_PRESETS} species. Remove some first."
        )
    Presets.objects.update_or_create(project=project, defaults=fields)


def _distinct_by(entries: list[PresetEntry], field: str) -> list[PresetEntry]:
    return list({name_key(entry[field]): entry for entry in entries}.values())


def save_named_rule(project: Project, name: str, rule: Rule) -> None:
    current = project_presets(project)
    save_presets(
        project, rules=[*current.rules, {"name": name, "rule": asdict(rule)}], meanings=current.meanings
    )


def remove_named_rule(project: Project, name: str) -> None:
    current = project_presets(project)
    save_presets(
        project, rules=[each for each in current.rules if each["name"] != name], meanings=current.meanings
    )


def restore_paper_presets(project: Project) -> None:
    """Bring back the paper's entries. The project's own additions stay."""
    current, papers = project_presets(project), _paper_presets(project)
    save_presets(project, rules=current.rules + papers.rules, meanings=current.meanings + papers.meanings)
