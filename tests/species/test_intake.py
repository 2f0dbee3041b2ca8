import zipfile
from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from annotator.core.crops import pictures
from annotator.core.errors import InputError
from annotator.projects.taxa import get_or_create_taxon
from annotator.species import job_queue
from annotator.species.crops import uploads
from annotator.species.models import Embedding
from tests.species.crops import noise


def zipped(files):
    out = BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def upload(project, files, folders="ignored"):
    batch = project.crop_batches.create(name="crops", folders=folders)
    uploads.store_upload_part(
        batch, 0, [SimpleUploadedFile("file", content) for content in files.values()], list(files)
    )
    job_queue.queue_upload(batch)
    return batch


@pytest.mark.parametrize(("folders", "gold"), [("hints", False), ("trusted", True)])
def test_a_zip_gives_labelled_crops_and_a_report(project, run_jobs, folders, gold):
    get_or_create_taxon(project, "Dascyllus reticulatus")
    files = {
        "set/dascyllus_reticulatas/fish_7_1.png": noise(1),
        "set/dascyllus_reticulatas/fish_7_2.PNG": noise(2),
        "set/stripy/a.png": noise(3),
        "set/stripy/copy.png": noise(3),
        "set/stripy/cut.png": noise(4)[:90],
        "set/Unknown/b.png": noise(5),
        "__MACOSX/set/._a.png": b"x",
    }
    batch = upload(project, {"set.zip": zipped(files)}, folders)
    run_jobs()
    batch.refresh_from_db()
    assert [batch.report[count] for count in ("added", "duplicates", "bad")] == [4, 1, 1]
    crops = list(project.crops.order_by("name"))
    titles = {crop.name.split("/")[1]: crop.label and crop.label.title for crop in crops}
    assert titles == {"Unknown": None, "dascyllus_reticulatas": "Dascyllus reticulatus", "stripy": "stripy"}
    assert len({crop.fish for crop in crops}) == 3
    assert all(crop.cluster_id and crop.gold == (gold and bool(crop.label)) for crop in crops)

    uploads.delete_upload(batch)
    assert not project.crops.exists() and not project.clusters.exists()
    assert [label.title for label in project.labels.all()] == ["Dascyllus reticulatus"]


def test_new_crops_join_without_moving_or_embedding_the_old(project, run_jobs):
    upload(project, {f"{n}.png": noise(n) for n in range(12)})
    run_jobs()
    old = project.crops.filter(pk__in=list(project.crops.values_list("pk", flat=True))).order_by("pk")
    before = list(old.values_list("cluster", "point"))
    marked = Embedding.objects.order_by("pk").first()
    marked.features = Embedding.objects.order_by("pk").last().features
    marked.save()
    upload(project, {f"{n}.png": noise(n) for n in range(10, 15)})
    run_jobs()
    assert list(old.values_list("cluster", "point")) == before
    assert Embedding.objects.get(pk=marked.pk).features == marked.features
    assert sum(project.clusters.values_list("size", flat=True)) == project.crops.count() == 15


@pytest.mark.parametrize(
    ("content", "cause"),
    [(lambda: b"not a zip", "not a zip"), (lambda: zipped({"a.bmp": bytes(40 * 1024**2)}), "50 times")],
)
def test_a_bad_zip_is_refused_at_once(project, content, cause):
    with pytest.raises(InputError, match=cause):
        upload(project, {"set.zip": content()})


def saved(image):
    out = BytesIO()
    image.save(out, "PNG")
    return out.getvalue()


def test_pictures_are_bounded_and_keep_their_tones():
    with pytest.raises(InputError, match="million pixels"):
        pictures.decode_crop(saved(Image.new("1", (8000, 8000))))
    assert pictures.decode_crop(saved(Image.new("RGBA", (1024, 256)))).shape == (128, 512, 3)
