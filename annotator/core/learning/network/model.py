"""The trained networks as a model: the finder gives rough tracks, and the judge finishes and names them."""

from dataclasses import replace
from functools import partial
from typing import Self

import torch
from torch import nn

from annotator.core.errors import InputError
from annotator.core.learning.model import NOT_A_MODEL, Arrays, Kind
from annotator.core.learning.network import layers, version_1
from annotator.core.learning.network.finding import frame_sightings, picture_sightings, rough_track
from annotator.core.learning.network.judging import judge_tracks
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.video.reader import Footage
from annotator.core.vision.detection import DetectorResult, detect
from annotator.core.vision.detection.detector import USUAL_RATE
from annotator.core.vision.detection.single_pictures import detect_in_pictures

FINDING = 0.6  # of the work of detecting
FINDER_RATE = 12.5  # looks a second, where a judge sees to the frames between


class NetworkModel:
    kind: Kind = "network"

    def __init__(self, species: tuple[str, ...], networks: nn.ModuleDict, searches_sets: bool = True) -> None:
        """`networks` are fused: a finder and a judge, or from a file of version 1 a finder and any namer."""
        self.species, self.searches_sets, self._networks = species, searches_sets, networks

    @classmethod
    def restore(cls, species: tuple[str, ...], arrays: Arrays, searches_sets: bool) -> Self:
        """The arrays' names tell which networks they are."""

        def has(prefix: str) -> bool:
            return any(name.startswith(prefix) for name in arrays)

        networks = nn.ModuleDict({"finder": layers.FishFinder(1 if has("finder.backbone.stages.2") else 2)})
        if has("judge."):
            networks["judge"] = layers.FishJudge(len(species))
        elif species:
            networks["namer"] = layers.SpeciesNamer(len(species))
        try:
            layers.fuse_batch_norms(networks).load_state_dict({n: torch.tensor(a) for n, a in arrays.items()})
        except RuntimeError as error:
            raise InputError(NOT_A_MODEL) from error
        return cls(species, networks, searches_sets)

    def arrays(self) -> Arrays:
        return {name: weights.numpy() for name, weights in self._networks.state_dict().items()}

    def detect(
        self, footage: Footage, start: int = 0, stop: int | None = None, progress: Progress = no_progress
    ) -> DetectorResult:
        networks = dict(layers.inference_copy(self._networks))
        finder, judge = networks["finder"], networks.get("judge")
        finding, judging = sub_progress(progress, 0, FINDING), sub_progress(progress, FINDING, 1)
        if self.searches_sets and not footage.kind.frames_are_linked:
            found = detect_in_pictures(footage, start, stop, finding, partial(picture_sightings, finder))
        else:
            found = detect(
                footage,
                start,
                stop,
                finding,
                find_in_frame=partial(frame_sightings, finder),
                make_track=rough_track if judge else version_1.unjudged_track,
                looks_per_second=FINDER_RATE if judge else USUAL_RATE,
                needs_motion=not self.searches_sets,
            )
        tracks = found.annotation.tracks
        if judge:
            tracks = judge_tracks(judge, self.species, footage, tracks, judging)
        elif self.species:
            tracks = version_1.name_tracks(networks["namer"], self.species, footage, tracks, judging)
        progress(1)
        return replace(found, annotation=replace(found.annotation, tracks=tracks))
