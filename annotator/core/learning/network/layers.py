"""The networks. Both are the first three stages of ResNet-18, whose weights' names are timm's."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from annotator.core.errors import InputError
from annotator.core.vision import models

CELL = 8  # pixels between the places that the finder judges
MEAN, DEVIATION = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)  # ImageNet's, in grey levels
MOTION_MIDDLE, MOTION_SPREAD = (128, 128, 128, 0), 48
USUAL_REACH = 16  # pixels from a fish's middle to its box
EMPTY_ODDS = -4.0  # where a cell's log odds start, as most hold no fish
WIDTH = 64


class Layer(nn.Module):  # type: ignore[misc]
    """A convolution and its batch normalisation."""

    def __init__(self, before: int, after: int, side: int = 3, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(before, after, side, stride, side // 2, bias=False)
        self.norm = nn.BatchNorm2d(after)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(self.conv(x))

    def fuse(self) -> None:
        self.conv, self.norm = fuse_conv_bn_eval(self.conv, self.norm), nn.Identity()

    def load(self, weights: Mapping[str, Tensor], conv: str, norm: str) -> None:
        for module, prefix in ((self.conv, conv), (self.norm, norm)):
            module.load_state_dict({name: weights[f"{prefix}.{name}"] for name in module.state_dict()})


class Block(nn.Module):  # type: ignore[misc]
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.first, self.second = Layer(before, after, 3, stride), Layer(after, after)
        self.shortcut = Layer(before, after, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return (self.second(self.first(x).relu_()) + self.shortcut(x)).relu_()

    def load(self, weights: Mapping[str, Tensor], name: str) -> None:
        self.first.load(weights, f"{name}.conv1", f"{name}.bn1")
        self.second.load(weights, f"{name}.conv2", f"{name}.bn2")
        if isinstance(self.shortcut, Layer):
            self.shortcut.load(weights, f"{name}.downsample.0", f"{name}.downsample.1")


class Backbone(nn.Module):  # type: ignore[misc]
    """The first three stages of ResNet-18.

    The stem and the first stage detect edges and colours, and keep their pretrained weights.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem = Layer(3, 64, 7, 2)
        self.stages = nn.ModuleList(
            nn.Sequential(Block(before, after), Block(after, after))
            for before, after in ((64, 64), (64, 128), (128, 256))
        )

    def load(self, folder: Path) -> None:
        try:
            weights = load_file(folder / "model.safetensors")
            self.stem.load(weights, "conv1", "bn1")
            for number, stage in enumerate(self.stages, 1):
                for place, block in enumerate(stage):
                    block.load(weights, f"layer{number}.{place}")
        except (OSError, KeyError, RuntimeError, SafetensorError) as error:
            raise InputError("The pretrained network is damaged, or is not timm's ResNet-18.") from error
        for fixed in (self.stem, self.stages[0]):
            fuse(fixed).requires_grad_(False)

    def forward(self, pictures: Tensor, added: Tensor | float = 0) -> tuple[Tensor, Tensor]:
        """Feature maps with cells of 8 and of 16 pixels. `added` is added to the map with cells of 4."""
        x = self.stem(_standard(pictures, MEAN, DEVIATION))
        fine = self.stages[1](self.stages[0](functional.max_pool2d(x, 3, 2, 1).relu_()) + added)
        return fine, self.stages[2](fine)


class Finder(nn.Module):  # type: ignore[misc]
    """For each cell of a picture, the log odds of a fish there, and the box of that fish."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone()
        self.motion = nn.Sequential(Layer(4, 32, 5, 2), nn.ReLU(inplace=True), Layer(32, 64))
        self.wide = nn.Sequential(Layer(256, WIDTH, 3, 2), nn.ReLU(inplace=True), Layer(WIDTH, WIDTH))
        self.coarse, self.fine = Layer(256, WIDTH, 1), Layer(128, WIDTH, 1)
        self.head = nn.Sequential(
            *(each for _ in range(2) for each in (Layer(WIDTH, WIDTH), nn.ReLU(inplace=True)))
        )
        self.out = nn.Conv2d(WIDTH, 5, 1)
        nn.init.constant_(self.motion[-1].norm.weight, 0.5)
        nn.init.normal_(self.out.weight, std=0.01)
        self.out.bias.data = torch.tensor([EMPTY_ODDS, 0, 0, 0, 0])

    def forward(self, pictures: Tensor, motion: Tensor) -> tuple[Tensor, Tensor]:
        """Shapes (n, cells) and (n, cells, 4). The boxes are corners: left, top, right and bottom."""
        moving = self.motion(_standard(motion, MOTION_MIDDLE, (MOTION_SPREAD,)))
        fine, coarse = self.backbone(pictures, moving)
        x = self.wide(coarse)
        for side in (self.coarse(coarse), self.fine(fine)):
            x = side + functional.interpolate(x, side.shape[2:])
        x = self.head(x.relu_())
        with torch.autocast(x.device.type, enabled=False):  # bfloat16 is too coarse for pixels
            out = self.out(x.float()).flatten(2).transpose(1, 2)
        reach = USUAL_REACH * out[..., 1:].clamp(-3, 4).exp()
        middles = out.new_tensor(cells(*x.shape[2:]).astype(np.float32))
        return out[..., 0], torch.cat([middles - reach[..., :2], middles + reach[..., 2:]], dim=2)


class Namer(nn.Module):  # type: ignore[misc]
    """For each close view of a fish, a score for every species."""

    def __init__(self, species: int) -> None:
        super().__init__()
        self.backbone = Backbone()
        self.out = nn.Sequential(nn.BatchNorm1d(256), nn.Dropout(0.2), nn.Linear(256, species))

    def forward(self, pictures: Tensor) -> Tensor:
        return self.out(self.backbone(pictures)[1].mean(dim=(2, 3))).float()


def cells(rows: int, columns: int) -> NDArray[np.float64]:
    """The middle of each cell, as x and y in pixels, row by row."""
    return (np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5) * CELL


def fuse(network: nn.Module) -> nn.Module:
    """Fold each batch normalisation into its convolution. This is faster, and freezes its statistics."""
    for layer in list(network.eval().modules()):
        if isinstance(layer, Layer) and isinstance(layer.norm, nn.BatchNorm2d):
            layer.fuse()
    return network


def placed(network: nn.Module) -> nn.Module:
    return network.to(models.device(), memory_format=models.fast_layout())


def for_use(network: nn.Module) -> nn.Module:
    """A copy on the device, with its layers already in the type that autocasting would give them."""
    copy = placed(deepcopy(network)).eval().requires_grad_(False)
    for layer in copy.modules():
        if isinstance(layer, Layer):
            layer.to(models.fast_dtype())
    return copy


def autocast() -> torch.autocast:
    dtype = models.fast_dtype()
    return torch.autocast(torch.device(models.device()).type, dtype, enabled=dtype != torch.float32)


def _standard(images: Tensor, middle: tuple[float, ...], spread: tuple[float, ...]) -> Tensor:
    """Standardise byte images of shape (n, height, width, channels), and put the channels first."""
    images = images.float()
    standard = (images - images.new_tensor(middle)) / images.new_tensor(spread)
    return standard.permute(0, 3, 1, 2).contiguous(memory_format=models.fast_layout())
