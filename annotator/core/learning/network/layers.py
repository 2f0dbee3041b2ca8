"""The networks. Both start from the first stages of ResNet-18, whose weights' names are timm's."""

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
from annotator.core.learning.network.samples import NO_MOTION, VIEW
from annotator.core.vision import pretrained

CELL = 8  # pixels between the places that the finder judges
MEAN, DEVIATION = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)  # ImageNet's, in grey levels
MOTION_SPREAD = 48
USUAL_REACH = 16  # pixels from a fish's middle to its box
EMPTY_ODDS = -4.0  # where a cell's log odds start, as most hold no fish
WIDTH = 64


class ConvLayer(nn.Module):  # type: ignore[misc]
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


class ResidualBlock(nn.Module):  # type: ignore[misc]
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.first, self.second = ConvLayer(before, after, 3, stride), ConvLayer(after, after)
        self.shortcut = ConvLayer(before, after, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return (self.second(self.first(x).relu_()) + self.shortcut(x)).relu_()

    def load(self, weights: Mapping[str, Tensor], name: str) -> None:
        self.first.load(weights, f"{name}.conv1", f"{name}.bn1")
        self.second.load(weights, f"{name}.conv2", f"{name}.bn2")
        if isinstance(self.shortcut, ConvLayer):
            self.shortcut.load(weights, f"{name}.downsample.0", f"{name}.downsample.1")


class Backbone(nn.Module):  # type: ignore[misc]
    """The first two or three stages of ResNet-18.

    Only the last two are trained. What comes before them detects edges and colours, and stays as it is.
    """

    def __init__(self, stages: int = 3) -> None:
        super().__init__()
        self.stem = ConvLayer(3, 64, 7, 2)
        self.stages = nn.ModuleList(
            nn.Sequential(ResidualBlock(before, after), ResidualBlock(after, after))
            for before, after in ((64, 64), (64, 128), (128, 256))[:stages]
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
        for fixed in (self.stem, *self.stages[:-2]):
            fuse_batch_norms(fixed).requires_grad_(False)

    def forward(self, pictures: Tensor, added: Tensor | float = 0) -> tuple[Tensor, Tensor]:
        """The feature maps of the last two stages. `added` is added to what goes into them."""
        x = functional.max_pool2d(self.stem(_standardise(pictures, MEAN, DEVIATION)), 3, 2, 1).relu_()
        *fixed, last_but_one, last = self.stages
        for stage in fixed:
            x = stage(x)
        fine = last_but_one(x + added)
        return fine, last(fine)


class FishFinder(nn.Module):  # type: ignore[misc]
    """For each cell of a picture, the log odds of a fish there, and the box of that fish.

    With a `shrink` of 2 it is given pictures of half the working size, which is a quarter of the work. It
    then has one stage fewer, so that its cells are the same. Its boxes are always at the working size.
    """

    def __init__(self, shrink: int = 1) -> None:
        super().__init__()
        self.shrink = shrink
        self.backbone = Backbone(stages=3 if shrink == 1 else 2)
        fine, coarse = 128 // shrink, 256 // shrink  # the channels of the backbone's two maps
        self.motion = nn.Sequential(
            ConvLayer(4, 32, 5, 2), nn.ReLU(inplace=True), ConvLayer(32, 64, 3, shrink)
        )
        self.wide = nn.Sequential(
            ConvLayer(coarse, WIDTH, 3, 2), nn.ReLU(inplace=True), ConvLayer(WIDTH, WIDTH)
        )
        self.coarse, self.fine = ConvLayer(coarse, WIDTH, 1), ConvLayer(fine, WIDTH, 1)
        self.head = nn.Sequential(
            *(each for _ in range(2) for each in (ConvLayer(WIDTH, WIDTH), nn.ReLU(inplace=True)))
        )
        self.out = nn.Conv2d(WIDTH, 5, 1)
        nn.init.constant_(self.motion[-1].norm.weight, 0.5)
        nn.init.normal_(self.out.weight, std=0.01)
        self.out.bias.data = torch.tensor([EMPTY_ODDS, 0, 0, 0, 0])

    def ignore_motion(self) -> None:
        """For a finder that was never shown any, whose batch normalisation would hugely magnify it."""
        nn.init.zeros_(self.motion[0].conv.weight)

    def forward(self, pictures: Tensor, motion: Tensor) -> tuple[Tensor, Tensor]:
        """Shapes (n, cells) and (n, cells, 4). The boxes are corners: left, top, right and bottom."""
        moving = self.motion(_standardise(motion, NO_MOTION, (MOTION_SPREAD,)))
        fine, coarse = self.backbone(pictures, moving)
        x = self.wide(coarse)
        for side in (self.coarse(coarse), self.fine(fine)):
            x = side + functional.interpolate(x, side.shape[2:])
        x = self.head(x.relu_())
        with torch.autocast(x.device.type, enabled=False):  # bfloat16 is too coarse for pixels
            out = self.out(x.float()).flatten(2).transpose(1, 2)
        reach = USUAL_REACH * out[..., 1:].clamp(-3, 4).exp()
        middles = out.new_tensor(cell_centres(*x.shape[2:]).astype(np.float32))
        return out[..., 0], torch.cat([middles - reach[..., :2], middles + reach[..., 2:]], dim=2)


class SpeciesNamer(nn.Module):  # type: ignore[misc]
    """What a file of version 1 has in place of a judge. It only names."""

    def __init__(self, species: int) -> None:
        super().__init__()
        self.backbone = Backbone()
        self.out = nn.Sequential(nn.BatchNorm1d(256), nn.Dropout(0.2), nn.Linear(256, species))

    def describe(self, pictures: Tensor) -> Tensor:
        """For each close view, every species' probability."""
        return self.out(self.backbone(pictures)[1].mean(dim=(2, 3))).float().softmax(dim=1)


class FishJudge(nn.Module):  # type: ignore[misc]
    """For each close view, the log odds that it shows a clear fish, that fish's box, and species' scores."""

    def __init__(self, species: int) -> None:
        super().__init__()
        self.backbone = Backbone()
        self.narrow = nn.Sequential(ConvLayer(256, 32, 1), nn.ReLU(inplace=True), nn.Flatten())
        self.out = nn.Linear(32 * (VIEW // 16) ** 2, 5)
        self.names = nn.Sequential(nn.BatchNorm1d(256), nn.Dropout(0.2), nn.Linear(256, max(species, 1)))
        nn.init.normal_(self.out.weight, std=0.01)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Shapes (n,), (n, 4) and (n, species). The boxes are corners, in pixels of the view."""
        features = self.backbone(pictures)[1]
        narrow = self.narrow(features)
        with torch.autocast(narrow.device.type, enabled=False):
            out = self.out(narrow.float())
        reach = USUAL_REACH * (out[:, 1:] / 2).clamp(-3, 2).exp()
        corners = VIEW / 2 + torch.cat([-reach[:, :2], reach[:, 2:]], dim=1)
        on_fish = features[:, :, 1:-1, 1:-1].mean(dim=(2, 3))  # the outer cells are mostly scenery
        return out[:, 0], corners, self.names(on_fish).float()

    def describe(self, pictures: Tensor) -> Tensor:
        """For each close view, a row: its score, its box's corners, and every species' probability."""
        odds, corners, names = self(pictures)
        return torch.cat([odds.sigmoid()[:, None], corners, names.softmax(dim=1)], dim=1)


def cell_centres(rows: int, columns: int) -> NDArray[np.float64]:
    """The middle of each cell, as x and y in pixels, row by row."""
    return (np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5) * CELL


def fuse_batch_norms(network: nn.Module) -> nn.Module:
    """Fold each batch normalisation into its convolution. This is faster, and freezes its statistics."""
    for layer in list(network.eval().modules()):
        if isinstance(layer, ConvLayer) and isinstance(layer.norm, nn.BatchNorm2d):
            layer.fuse()
    return network


def move_to_device(network: nn.Module) -> nn.Module:
    return network.to(pretrained.active_device(), memory_format=pretrained.fast_layout())


def inference_copy(network: nn.Module) -> nn.Module:
    """A copy on the device, with its layers already in the type that autocasting would give them."""
    copy = move_to_device(deepcopy(network)).eval().requires_grad_(False)
    for layer in copy.modules():
        if isinstance(layer, ConvLayer):
            layer.to(pretrained.fast_dtype())
    return copy


def fast_autocast() -> torch.autocast:
    dtype = pretrained.fast_dtype()
    return torch.autocast(
        torch.device(pretrained.active_device()).type, dtype, enabled=dtype != torch.float32
    )


def _standardise(images: Tensor, middle: tuple[float, ...], spread: tuple[float, ...]) -> Tensor:
    """Standardise byte images of shape (n, height, width, channels), and put the channels first."""
    standard = images.contiguous().float()
    rows = standard.flatten(2)  # torch is slow to broadcast over as few as three numbers
    for apply, values in ((rows.sub_, middle), (rows.div_, spread)):
        apply(rows.new_tensor(values).repeat(rows.shape[2] // len(values)))
    return standard.permute(0, 3, 1, 2).contiguous(memory_format=pretrained.fast_layout())
