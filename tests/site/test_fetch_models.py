from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from annotator.core.vision import pretrained


def fetch_models():
    out = StringIO()
    call_command("fetch_models", stdout=out)
    return out.getvalue()


@pytest.fixture
def downloads(monkeypatch, settings, tmp_path):
    """The files asked of a stand-in for the hub, which has every model but absent/model."""
    hub = pytest.importorskip("huggingface_hub", reason="the ai extra is not installed")
    asked = []

    def model_info(name, timeout):
        if name == "absent/model":
            raise ConnectionError

    def download(name, file):
        asked.append((name, file))
        return str(tmp_path / name / file)

    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda name, file: None)
    monkeypatch.setattr(hub, "model_info", model_info)
    monkeypatch.setattr(hub, "hf_hub_download", download)
    settings.OUTLINE_MODEL = settings.CROP_MODEL = settings.BACKBONE_MODEL = ""
    return asked


def test_it_fetches_the_three_default_models(downloads):
    fetch_models()
    names = "facebook/sam2.1-hiera-tiny", "facebook/dinov2-small", "timm/resnet18.a1_in1k"
    assert downloads == [(name, file) for name in names for file in pretrained.MODEL_FILES]


def test_it_obeys_the_settings_and_fails_only_after_trying_every_model(downloads, settings):
    settings.OUTLINE_MODEL, settings.CROP_MODEL, settings.BACKBONE_MODEL = "absent/model", "OFF", "our/resnet"
    with pytest.raises(CommandError, match=r"Could not fetch absent/model\."):
        fetch_models()
    assert {name for name, _ in downloads} == {"our/resnet"}


def test_without_the_extra_there_is_nothing_to_fetch(monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    assert "no models to fetch" in fetch_models()
