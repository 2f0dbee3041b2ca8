"""Creates, names and merges labels, and keeps the reference pictures that experts choose or upload for them.

An expert may give a name from the species list, a genus or family above it, or a new name.
"""

from collections.abc import Sequence

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import F, Q

from annotator.core.crops import pictures
from annotator.core.errors import InputError
from annotator.core.open_names import parse_name
from annotator.core.video import RGB
from annotator.projects.models import Project, Rank, Taxon, User
from annotator.projects.taxa import get_or_create_taxon, higher_taxon_names, ids_with_higher_taxa, save_taxon
from annotator.species import votes
from annotator.species.crops import store
from annotator.species.models import Crop, CropKind, Label, Reference, Vote

MAX_LABEL_NAME = 200


def label_for_taxon(taxon: Taxon) -> Label:
    return Label.objects.get_or_create(taxon=taxon, defaults={"project_id": taxon.project_id})[0]


def create_label(
    project: Project, author: User | None, name: str = "", representative: Crop | None = None
) -> Label:
    """Create a label with no taxon, pictured by `representative`. `name` is only a working name."""
    name = " ".join(name.split())
    if len(name) > MAX_LABEL_NAME:
        raise InputError(f"A label's name has at most {MAX_LABEL_NAME} characters.")
    return Label.objects.create(project=project, author=author, name=name, representative=representative)


@transaction.atomic
def name_label(label: Label, taxon: Taxon) -> Label:
    """Give a label its taxon, and return the label that now stands for that taxon.

    If the taxon already has a label, this one is merged into it.
    """
    label = _reload_label(label)
    if taxon.project_id != label.project_id:
        raise InputError("That species is not in this project's list.")
    if holder := Label.objects.filter(taxon=taxon).first():
        return merge_labels(label, holder)
    label.taxon = taxon
    label.save(update_fields=["taxon"])
    votes.refresh_consensus(label.project, _crops_voted_on(label))
    return label


@transaction.atomic
def merge_labels(label: Label, into: Label) -> Label:
    """Move a label's votes and pictures to `into`, and return that.

    If `into` has no taxon, it takes this one's.
    """
    label, into = _reload_label(label), _reload_label(into)
    if label.project_id != into.project_id:
        raise InputError("These labels are in different projects.")
    if label == into:
        return into
    crop_ids = _crops_voted_on(label)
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
    votes.refresh_consensus(into.project, crop_ids)
    return into


def _reload_label(label: Label) -> Label:
    return Label.objects.get(pk=label.pk).current


def _crops_voted_on(label: Label) -> set[int]:
    votes = Vote.objects.filter(Q(label=label) | Q(alternative=label))
    return set(votes.values_list("crop", flat=True))


def _unlisted_higher_taxa(project: Project) -> dict[str, Rank]:
    """Genera and families that the list's species imply, but which are not in it themselves."""
    above = higher_taxon_names(project)
    return {name: rank for ranks in above.values() for rank, name in ranks.items() if name not in above}


def name_choices(project: Project) -> list[Taxon]:
    """The species list, then its unlisted genera and families as unsaved rows."""
    higher = sorted(_unlisted_higher_taxa(project).items())
    return [*project.taxa.all(), *(Taxon(name=name, rank=rank) for name, rank in higher)]


def resolve_typed_name(project: Project, typed: str) -> Taxon:
    """The taxon that a typed name means, added to the species list if it is missing.

    A name such as "Chromis sp." means the genus Chromis.
    """
    name = " ".join(typed.split())
    if not name:
        raise InputError("Type the name of a species, a genus or a family.")
    parsed = parse_name(name)
    is_group = not (parsed.species or parsed.doubted_epithet or parsed.is_broad)
    group = parsed.scientific if is_group else ""
    wanted = [name.casefold(), *([group.casefold()] if group else [])]
    known = {each.casefold(): t for t in project.taxa.all() for each in (*t.synonyms, t.name)}
    if listed := next((known[each] for each in wanted if each in known), None):
        return listed
    for higher in _unlisted_higher_taxa(project):
        if higher.casefold() in wanted:
            return Taxon.objects.get(pk=ids_with_higher_taxa(project, [higher])[higher])
    if group:
        rank = Rank.FAMILY if parsed.rank == "family" else Rank.GENUS
        return save_taxon(Taxon(project=project, name=group, rank=rank))
    return get_or_create_taxon(project, name[0].upper() + name[1:])


MAX_REFERENCES = 12


def _require_room(label: Label, count: int) -> None:
    if label.references.count() + count > MAX_REFERENCES:
        raise InputError(f"A label has at most {MAX_REFERENCES} reference pictures. Remove some first.")


def add_reference(label: Label, crop_id: int) -> None:
    if label.references.filter(crop=crop_id).exists():
        return
    if not label.crops.filter(pk=crop_id).exists():
        raise InputError("That crop no longer has this label. Reload the page.")
    _require_room(label, 1)
    label.references.get_or_create(crop_id=crop_id)


def remove_reference(label: Label, crop_id: int) -> None:
    """Stop using a picture as a reference.

    An uploaded picture is deleted, but a crop stays in the project.
    """
    uploaded = label.project.crops.filter(pk=crop_id, kind=CropKind.REFERENCE)
    if label.references.filter(crop=crop_id).delete()[0]:
        store.delete_crops(uploaded)


def upload_references(label: Label, files: Sequence[UploadedFile]) -> None:
    """Add all of the files as reference pictures, or none.

    A picture that the label already has is skipped.
    """
    if not files:
        raise InputError("Choose one or more pictures to upload.")
    _require_room(label, len(files))
    known = set(label.references.values_list("crop__fish", flat=True))
    # The digest is stored in `fish`. In `digest`, it would make a later upload of the same picture as a crop
    # be refused as a duplicate.
    read = {pictures.crop_digest(pixels := _decode_upload(file)): (str(file.name), pixels) for file in files}
    crops = [
        store.new_crop(label.project, pixels, kind=CropKind.REFERENCE, name=name[-255:], fish=digest)
        for digest, (name, pixels) in read.items()
        if digest not in known
    ]
    with transaction.atomic():
        for crop in crops:
            crop.save()
            label.references.create(crop=crop)


def _decode_upload(file: UploadedFile) -> RGB:
    if (file.size or 0) > pictures.MAX_BYTES:
        raise InputError(f"{file.name}: It is larger than {pictures.MAX_BYTES // 1024**2} MB.")
    try:
        return pictures.decode_crop(file.read())
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from error
