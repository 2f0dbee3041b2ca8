"""Choosing the device. The GPUs here are stand-ins: no test runs on a real one."""

import numpy as np
import pytest

from annotator.core.vision import pretrained
from tests.servers import run_command

torch = pytest.importorskip("torch", reason="the ai extra is not installed")


@pytest.fixture(autouse=True)
def chosen_afresh():
    choose = pretrained.active_device
    choose.cache_clear()
    yield
    choose.cache_clear()


@pytest.mark.parametrize(
    ("setting", "present", "broken", "expected"),
    [
        ("", [], [], "cpu"),
        ("", ["cuda"], [], "cuda"),
        ("auto", ["mps"], [], "mps"),
        ("CPU", ["cuda"], [], "cpu"),
        ("cuda:1", ["cuda"], [], "cuda:1"),
        ("", ["cuda"], ["cuda"], "cpu"),
        ("", ["mps"], ["mps"], "cpu"),
        ("cuda:1", ["cuda"], ["cuda:1"], "cpu"),
    ],
)
def test_a_gpu_is_used_only_if_it_works(monkeypatch, caplog, setting, present, broken, expected):
    make_ones = torch.ones

    def ones(*shape, device):
        if device in broken:
            raise RuntimeError("no kernel image is available\nand a page of advice")
        return make_ones(*shape)

    monkeypatch.setenv("SHOALMARK_DEVICE", setting)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: "cuda" in present)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: "mps" in present)
    monkeypatch.setattr(torch, "ones", ones)
    assert [pretrained.active_device(), pretrained.active_device()] == [expected, expected]
    assert caplog.messages == [
        f"The device {name} cannot be used, so models run on the CPU. no kernel image is available"
        for name in broken
    ]


def test_a_gpu_that_is_not_there_gives_the_cpu(monkeypatch):
    monkeypatch.setenv("SHOALMARK_DEVICE", "cuda:99")
    assert pretrained.to_tensor(np.zeros(1)).device.type == "cpu"


@pytest.mark.parametrize("setting", ["gpu", "cuda:", "cuda:-1", "cuda:01", "mps:1"])
def test_a_bad_setting_is_refused_with_the_good_ones(monkeypatch, setting):
    monkeypatch.setenv("SHOALMARK_DEVICE", setting)
    with pytest.raises(ValueError, match="auto, cpu, cuda"):
        pretrained.requested_device()


def test_apples_gpu_gets_plain_float32(monkeypatch):
    monkeypatch.setattr(pretrained, "active_device", lambda: "mps")
    assert (pretrained.fast_dtype(), pretrained.fast_layout()) == (torch.float32, torch.contiguous_format)


def test_doubles_cross_to_the_device_as_float32_and_whole_numbers_as_they_are():
    halves = pretrained.to_tensor(np.array([0.5]))
    assert (halves.dtype, pretrained.to_tensor(np.array([1])).dtype) == (torch.float32, torch.int64)
    back = pretrained.to_doubles(halves.bfloat16())
    assert (back.dtype, back.tolist()) == (np.float64, [0.5])


def test_a_bad_setting_stops_a_command_at_start(tmp_path):
    done = run_command(tmp_path, "fetch_models", SHOALMARK_DEVICE="gpu")
    hint = "SHOALMARK_DEVICE must be auto, cpu, cuda, cuda:N (NVIDIA) or mps (Apple), not 'gpu'.\n"
    assert (done.returncode, done.stderr) == (1, hint)
