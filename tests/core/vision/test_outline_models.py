import subprocess
import sys

import numpy as np
import pytest

from annotator.core.vision import pretrained
from annotator.core.vision.pretrained import ModelMissing


@pytest.fixture
def extra():
    pytest.importorskip("transformers", reason="the ai extra is not installed")


def test_importing_outliners_does_not_import_torch():
    code = "import sys, annotator.core.vision.outline; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_without_the_extra_the_message_names_it(monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    with pytest.raises(ModelMissing, match="extra is not installed"):
        pretrained.locate_model("any/model")


def test_a_folder_must_hold_both_files(extra, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(ModelMissing, match=r"has no model\.safetensors"):
        pretrained.locate_model(str(tmp_path))
    (tmp_path / "model.safetensors").touch()
    assert pretrained.locate_model(str(tmp_path)) == tmp_path


@pytest.mark.parametrize("cut", [0, 20])
def test_other_or_damaged_weights_are_refused(extra, tmp_path, cut, capsys):
    from safetensors.numpy import save

    weights = save({"other": np.zeros(9, np.float32)})
    (tmp_path / "config.json").write_text('{"model_type": "sam2"}')
    (tmp_path / "model.safetensors").write_bytes(weights[: len(weights) - cut])
    with pytest.raises(ModelMissing, match="not a Sam2Model"):
        pretrained.load_pretrained("Sam2Model", str(tmp_path))
    assert capsys.readouterr().err == ""


def test_offline_it_asks_once_and_briefly(extra, monkeypatch):
    waits = []

    def unreachable(name, timeout):
        waits.append(timeout)
        raise TimeoutError

    monkeypatch.setattr("huggingface_hub.model_info", unreachable)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_: pytest.fail("tried to download"))
    with pytest.raises(ModelMissing, match="could not be downloaded"):
        pretrained.locate_model("absent/model")
    assert waits == [pretrained.HUB_TIMEOUT]
