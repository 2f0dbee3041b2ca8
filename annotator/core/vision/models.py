"""Finds pretrained models and the hardware to run them on. Importing this does not import torch."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

FILES = ("config.json", "model.safetensors")
PATIENCE = 5  # seconds to wait for the model hub to answer


class ModelMissing(RuntimeError):
    """A model cannot be used here. The message is one line, written for a person."""


def locate(source: str) -> Path:
    """The folder that holds a model's FILES. `source` is that folder, or a name on the Hugging Face hub.

    A name is downloaded once, and after that needs no network.
    """
    if not all(map(find_spec, ("torch", "transformers"))):
        raise ModelMissing("The “ai” extra is not installed.")
    folder = Path(source).expanduser()
    if folder.is_absolute() or folder.exists():
        for name in FILES:
            if not (folder / name).is_file():
                raise ModelMissing(f"The model folder {source} has no {name}.")
        return folder
    return _from_hub(source)


def load(architecture: str, source: str) -> Any:
    """A transformers model, such as "Sam2Model", on `device()` and ready for inference."""
    folder = locate(source)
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
    return model.to(device()).eval().requires_grad_(False)


def device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def fast_dtype() -> Any:
    """bfloat16 where the hardware has it, and float32 elsewhere, since emulating it is far slower."""
    import torch

    if device() == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def _from_hub(name: str) -> Path:
    import huggingface_hub as hub

    try:
        paths = [hub.try_to_load_from_cache(name, file) for file in FILES]
        if not all(isinstance(path, str) for path in paths):
            hub.model_info(name, timeout=PATIENCE)  # one short try: a download retries for minutes
            paths = [hub.hf_hub_download(name, file) for file in FILES]
    except Exception as error:  # the hub's HTTP library, and so its errors, differ by version
        raise ModelMissing(
            f"The model {name} is not on this machine and could not be downloaded. "
            "Check its name and the connection, or give a folder that holds it."
        ) from error
    return Path(str(paths[0])).parent
