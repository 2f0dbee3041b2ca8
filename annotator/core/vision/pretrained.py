"""Finds pretrained models and the hardware to run them on. Importing this does not import torch."""

import logging
import os
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

MODEL_FILES = ("config.json", "model.safetensors")
HUB_TIMEOUT = 5  # seconds to wait for the model hub to answer

# OpenMP's threads otherwise spin while they wait for each other. If another process is busy, they then use up
# the turns of the thread that they wait for, and an outline takes many times as long. It is read as torch
# loads, so it is set on import; Django's settings import this module first.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

logger = logging.getLogger(__name__)


class ModelMissing(RuntimeError):
    """A model cannot be used here. The message is one line, written for a person."""


def has_ai_extra() -> bool:
    return all(map(find_spec, ("torch", "transformers")))


def locate_model(source: str) -> Path:
    """The folder that holds a model's files. `source` is that folder, or a name on the Hugging Face hub.

    A name is downloaded once, and after that needs no network.
    """
    if not has_ai_extra():
        raise ModelMissing("The “ai” extra is not installed.")
    folder = Path(source).expanduser()
    if folder.is_absolute() or folder.exists():
        for name in MODEL_FILES:
            if not (folder / name).is_file():
                raise ModelMissing(f"The model folder {source} has no {name}.")
        return folder
    return _fetch_from_hub(source)


def load_pretrained(architecture: str, source: str) -> Any:
    """A transformers model, such as "Sam2Model", on `device()` and ready for inference."""
    folder = locate_model(source)
    import transformers
    from safetensors import SafetensorError

    # Its notes and progress bars would bury the server's own messages; what matters is checked below.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, report = getattr(transformers, architecture).from_pretrained(
            folder, local_files_only=True, use_safetensors=True, output_loading_info=True
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise ModelMissing(f"The model {source} is damaged, or is not a {architecture}.") from error
    if report["missing_keys"]:  # transformers would carry on with random weights
        raise ModelMissing(f"The model {source} is not a {architecture}.")
    return model.to(active_device()).eval().requires_grad_(False)


def requested_device() -> str:
    """The SHOALMARK_DEVICE setting. It is read here so that scripts, which have no Django, obey it too."""
    name = os.environ.get("SHOALMARK_DEVICE", "").strip().lower() or "auto"
    if not re.fullmatch(r"auto|cpu|mps|cuda(:(0|[1-9][0-9]?))?", name):
        raise ValueError(
            f"SHOALMARK_DEVICE must be auto, cpu, cuda, cuda:N (NVIDIA) or mps (Apple), not {name!r}."
        )
    return name


@cache
def active_device() -> str:
    """Where every model runs and trains: the GPU that was asked for or found, if it works, or the CPU."""
    import torch

    name = requested_device()
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    if name != "cpu":
        try:
            _try_device(name)
        except Exception as error:  # the type varies with the fault and with torch's build
            cause = str(error).strip().partition("\n")[0]
            logger.warning("The device %s cannot be used, so models run on the CPU. %s", name, cause)
            return "cpu"
    return name


def fast_dtype() -> Any:
    """bfloat16 where the hardware has it, and float32 elsewhere, since emulating it is far slower."""
    import torch

    if active_device() == "cpu":
        native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    elif active_device() == "mps":
        native = False  # older Macs lack it
    else:
        with torch.cuda.device(active_device()):
            native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float32


def fast_layout() -> Any:
    """Channels last, except on Apple's GPU, where batch normalisation then gives wrong gradients."""
    import torch

    return torch.contiguous_format if active_device() == "mps" else torch.channels_last


def to_tensor(array: Any) -> Any:
    """A NumPy array on `device()`. Doubles become float32, since Apple's GPU has no float64."""
    import torch

    return torch.from_numpy(array.astype("float32") if array.dtype == "float64" else array).to(
        active_device()
    )


def to_doubles(tensor: Any) -> Any:
    """A NumPy array of float64, widened only once it has left the device."""
    return tensor.float().cpu().numpy().astype("float64")


def _try_device(name: str) -> None:
    """torch also calls a GPU available when it is too old for the build, or has no memory left."""
    import torch

    ones = torch.ones(1, 8, 8, 8, device=name)
    features = torch.nn.functional.conv2d(ones, ones, padding=1)
    (features @ features).cpu()  # a fault may show only when the result is read


def _fetch_from_hub(name: str) -> Path:
    import huggingface_hub as hub

    try:
        paths = [hub.try_to_load_from_cache(name, file) for file in MODEL_FILES]
        if not all(isinstance(path, str) for path in paths):
            hub.model_info(name, timeout=HUB_TIMEOUT)  # one short try: a download retries for minutes
            paths = [hub.hf_hub_download(name, file) for file in MODEL_FILES]
    except Exception as error:  # the hub's HTTP library, and so its errors, differ by version
        raise ModelMissing(
            f"The model {name} is not on this machine and could not be downloaded. "
            "Check its name and the connection, or give a folder that holds it."
        ) from error
    return Path(str(paths[0])).parent
