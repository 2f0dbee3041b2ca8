"""The trained networks as a model."""

from dataclasses import replace
from functools import partial
from typing import Self

import torch
from torch import nn

from annotator.core.errors import InputError
from annotator.core.learning.files import NOT_A_MODEL
from annotator.core.learning.network import finding, layers, naming
from annotator.core.learning.values import Arrays, Kind
from annotator.core.progress import Progress, share, silent
from annotator.core.video.footage import Footage
from annotator.core.vision.detection import Detected, detect

FINDING = 0.9  # of the work of detecting


class Network:
    kind: Kind = "network"

    def __init__(self, species: tuple[str, ...], finder: layers.Finder, namer: layers.Namer | None) -> None:
        """The networks must already be fused. `namer` is None if there are no species."""
        self.species = species
        self._networks = nn.ModuleDict({"finder": finder} | ({"namer": namer} if namer else {}))

    @classmethod
    def restore(cls, species: tuple[str, ...], arrays: Arrays) -> Self:
        model = cls(species, layers.Finder(), layers.Namer(len(species)) if species else None)
        try:
            layers.fuse(model._networks).load_state_dict({n: torch.tensor(a) for n, a in arrays.items()})
        except RuntimeError as error:
            raise InputError(NOT_A_MODEL) from error
        return model

    def arrays(self) -> Arrays:
        return {name: weights.numpy() for name, weights in self._networks.state_dict().items()}

    def detect(
        self, footage: Footage, start: int = 0, stop: int | None = None, progress: Progress = silent
    ) -> Detected:
        networks = layers.for_use(self._networks)
        find_in_frame = partial(finding.sightings, networks["finder"])
        found = detect(
            footage,
            start,
            stop,
            share(progress, 0, FINDING),
            find_in_frame=find_in_frame,
            make_track=finding.track_of,
        )
        tracks = found.annotation.tracks
        if self.species:
            beliefs = naming.beliefs(networks["namer"], footage, tracks, share(progress, FINDING, 1))
            taxa = (naming.name(belief, self.species) for belief in beliefs)
            tracks = tuple(replace(track, taxon=taxon) for track, taxon in zip(tracks, taxa, strict=True))
        progress(1)
        return replace(found, annotation=replace(found.annotation, tracks=tracks))
