"""Making, naming and merging labels."""

from django.db import transaction
from django.db.models import F, Q

from annotator.core.errors import InputError
from annotator.projects.models import Project, Taxon, User
from annotator.species import consensus
from annotator.species.models import Crop, Label, Reference, Vote

MAX_NAME = 200


def label_for(taxon: Taxon) -> Label:
    return Label.objects.get_or_create(taxon=taxon, defaults={"project_id": taxon.project_id})[0]


def new_label(
    project: Project, author: User | None, name: str = "", representative: Crop | None = None
) -> Label:
    """Create a label with no taxon, pictured by `representative`. `name` is only a working name."""
    name = " ".join(name.split())
    if len(name) > MAX_NAME:
        raise InputError(f"A label's name has at most {MAX_NAME} characters.")
    return Label.objects.create(project=project, author=author, name=name, representative=representative)


@transaction.atomic
def name_label(label: Label, taxon: Taxon) -> Label:
    """Give a label its taxon, and return the label that now stands for that taxon.

    If the taxon already has a label, this one is merged into it.
    """
    label = _live(label)
    if taxon.project_id != label.project_id:
        raise InputError("That species is not in this project's list.")
    if holder := Label.objects.filter(taxon=taxon).first():
        return merge(label, holder)
    label.taxon = taxon
    label.save(update_fields=["taxon"])
    consensus.refresh(label.project, _voted_on(label))
    return label


@transaction.atomic
def merge(label: Label, into: Label) -> Label:
    """Move a label's votes and pictures to `into`, and return that.

    If `into` has no taxon, it takes this one's.
    """
    label, into = _live(label), _live(into)
    if label.project_id != into.project_id:
        raise InputError("These labels are in different projects.")
    if label == into:
        return into
    crop_ids = _voted_on(label)
    # The votes and pictures of deleted videos move too, so that they are right if a video is restored.
    Vote.with_deleted.filter(label=label).update(label=into)
    Vote.with_deleted.filter(alternative=label).update(alternative=into)
    Vote.with_deleted.filter(label=into, alternative=F("label")).update(alternative=None)
    pictures, shared = Reference.with_deleted.filter(label=label), Reference.with_deleted.filter(label=into)
    pictures.exclude(crop__in=shared.values("crop")).update(label=into)
    pictures.delete()
    Label.objects.filter(Q(pk=label.pk) | Q(merged_into=label)).update(merged_into=into, taxon=None)
    into.taxon_id = into.taxon_id or label.taxon_id
    into.representative_id = into.representative_id or label.representative_id
    into.save(update_fields=["taxon", "representative"])
    Crop.with_deleted.filter(label=label).update(label=into)
    consensus.refresh(into.project, crop_ids)
    return into


def _live(label: Label) -> Label:
    return Label.objects.get(pk=label.pk).current


def _voted_on(label: Label) -> set[int]:
    votes = Vote.objects.filter(Q(label=label) | Q(alternative=label))
    return set(votes.values_list("crop", flat=True))
