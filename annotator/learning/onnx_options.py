"""What an admin chooses for an uploaded ONNX file: what each label means, and how it searches."""

from collections.abc import Container, Iterable
from typing import Any

import msgspec
from django.db import transaction

from annotator.core.errors import InputError
from annotator.core.onnx.detector import SearchOptions, default_options
from annotator.core.onnx.exporters import Network
from annotator.learning.models import TrainedModel
from annotator.projects.models import Project
from annotator.projects.taxa import species_matcher, taxon_ids, taxon_names


class Label(msgspec.Struct):
    number: int  # its class in the file
    text: str
    species: str | None  # None for a fish with no name
    is_used: bool = True


class OnnxOptions(msgspec.Struct):
    exporter: str
    labels: list[Label]
    threshold: float
    tiled: bool = True

    def for_search(self) -> SearchOptions:
        species = {label.number: label.species for label in self.labels if label.is_used}
        return SearchOptions(species, self.threshold, self.tiled)

    def species_names(self) -> list[str]:
        return sorted({label.species for label in self.labels if label.is_used and label.species})

    def leave_out_unlisted(self, listed: Container[str]) -> None:
        for label in self.labels:
            label.is_used &= label.species is None or label.species in listed

    def as_json(self) -> dict[str, Any]:
        return msgspec.to_builtins(self)


def first_options(project: Project, network: Network) -> OnnxOptions:
    usual = default_options(network, species_matcher(project))
    labels = [Label(number, text, usual.species[number]) for number, text in network.labels.items()]
    return OnnxOptions(network.exporter, labels, usual.threshold)


def current_options(model: TrainedModel) -> OnnxOptions:
    """The options with each species as the list has it now. One that was deleted names no fish any more."""
    options, names = msgspec.convert(model.options, OnnxOptions), taxon_names(model.project_id)
    unlisted = []
    for label in options.labels:
        if taxon_id := model.species.get(label.species):
            label.species = names.get(taxon_id)
        else:
            unlisted.append(label)
    match_species(model.project, unlisted)
    return options


def match_species(project: Project, labels: Iterable[Label]) -> None:
    """Give each label the list's own name for its species, which may be typed as a common name or synonym."""
    matcher = species_matcher(project)
    for label in labels:
        label.species = matcher.resolve(label.species or "").name


@transaction.atomic
def save_options(model: TrainedModel, options: OnnxOptions, revision: int) -> bool:
    """Store options that were made from those of `revision`, and say whether anything changed.

    A change gives the model a new name and takes its score, since it will propose other things.
    """
    stored = TrainedModel.objects.select_for_update().get(pk=model.pk)
    if options == current_options(stored):
        return False
    if revision != stored.revision:
        raise InputError("Its labels were changed meanwhile. Reload the page to see how they are now.")
    if not any(label.is_used for label in options.labels):
        raise InputError("That leaves it no label to propose. Keep at least one.")
    ids = taxon_ids(model.project_id)
    model.species = {name: ids.get(name) for name in options.species_names()}
    model.options, model.revision, model.report = options.as_json(), revision + 1, None
    model.save(update_fields=["species", "options", "revision", "report"])
    return True
