"""The fitted filter and classifier as a model. Each is linear: a row of weights, with its bias last."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, softmax

from annotator.core.annotation import Floats, Track
from annotator.core.appearance.classical import WIDTH
from annotator.core.appearance.values import Rows
from annotator.core.errors import InputError
from annotator.core.learning.files import NOT_A_MODEL
from annotator.core.learning.light.looks import BEARING, Looks, looks_at, proposal_rows
from annotator.core.learning.values import Arrays, Kind
from annotator.core.progress import Progress, share, silent
from annotator.core.video.footage import Footage
from annotator.core.vision.detection import Detected, detect

FAINT = 0.42  # the certainty under which a likely track's ends are cut off
HOPELESS = 0.05  # the certainty under which a track is not offered at all
SURE = 0.5  # with less belief than this in any species, the track is left unnamed
LARGEST_WEIGHT = 1e9  # far above any fitted weight, and far below what would overflow
FINDING = 0.6  # of the work of detecting


@dataclass(frozen=True, eq=False)
class Light:
    species: tuple[str, ...]
    keeper: Floats  # gives the log odds that a proposal is a fish that people would mark
    namer: Floats  # a row for each species

    @property
    def kind(self) -> Kind:
        return "light"

    @classmethod
    def restore(cls, species: tuple[str, ...], arrays: Arrays) -> Self:
        shapes = {"keeper": (len(BEARING) + WIDTH + 1,), "namer": (len(species), WIDTH + 1)}
        if {name: array.shape for name, array in arrays.items()} != shapes:
            raise InputError(NOT_A_MODEL)
        if any((np.abs(array.astype(np.float64)) > LARGEST_WEIGHT).any() for array in arrays.values()):
            raise InputError(NOT_A_MODEL)
        return cls(species, arrays["keeper"].astype(np.float64), arrays["namer"].astype(np.float64))

    def arrays(self) -> Arrays:
        return {"keeper": self.keeper, "namer": self.namer}

    def detect(
        self, footage: Footage, start: int = 0, stop: int | None = None, progress: Progress = silent
    ) -> Detected:
        found = detect(footage, start, stop, share(progress, 0, FINDING))
        proposals = found.annotation.tracks
        looks = looks_at(footage, proposals, share(progress, FINDING, 1))
        judged = (self.judge_proposal(*each, footage.size) for each in zip(proposals, looks, strict=True))
        progress(1)
        return replace(found, annotation=replace(found.annotation, tracks=tuple(filter(None, judged))))

    def judge_proposal(self, track: Track, looks: Looks, size: tuple[int, int]) -> Track | None:
        """The proposal with the model's own certainty and species, or None if it is unlikely to be a fish."""
        if not len(looks.rows):
            return None
        odds = _applied(self.keeper, proposal_rows(track, looks, size))
        smooth = gaussian_filter1d(odds, 1, mode="nearest")
        certainty = expit(np.interp(np.arange(len(track)), looks.rows, smooth))
        if certainty.mean() < HOPELESS:
            return None
        track = replace(track, certainty=certainty, taxon=self._choose_species(looks.appearance, expit(odds)))
        clear = np.flatnonzero(certainty >= FAINT)
        return track.take(slice(clear[0], clear[-1] + 1)) if len(clear) > 1 else track

    def _choose_species(self, appearance: Rows, weights: Floats) -> str | None:
        if not self.species:
            return None
        beliefs = np.average(softmax(_applied(self.namer, appearance), axis=1), axis=0, weights=weights)
        return self.species[int(beliefs.argmax())] if beliefs.max() >= SURE else None


def _applied(weights: Floats, rows: Rows) -> Floats:
    return rows @ weights[..., :-1].T + weights[..., -1]
