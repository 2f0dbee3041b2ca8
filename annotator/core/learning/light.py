"""The model for installations without torch: it filters and names the motion detector's proposals.

It is shown how each fish looks and moves on a few frames. The filter and the classifier are logistic
regressions, each kept as rows of weights on the raw features, with the bias last.
"""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, logit, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from annotator.core.annotation import Annotation, Coverage, Floats, Ints, Scope, Track
from annotator.core.appearance import descriptors
from annotator.core.appearance.descriptors import ASPECT_WIDTHS, DESCRIPTOR_WIDTH, FeatureRows
from annotator.core.crops.cutouts import cut_crop
from annotator.core.errors import InputError
from annotator.core.geometry.boxes import box_centres
from annotator.core.learning.model import NOT_A_MODEL, Arrays, Example, Kind, LabelledCrop
from annotator.core.learning.selection import choose_pictures, choose_stretches
from annotator.core.metrics.comparison import OVER_HALF, ObjectColumns, truth_overlaps
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.video.reader import RGB, Footage
from annotator.core.vision.detection import DetectorResult, detect

LOOK_EVERY = 4  # frames
MOST_LOOKS = 40  # at one track
MOTION_FEATURES = (
    *("odds", "track_odds", "size", "size_squared", "growth", "aspect", "aspect_squared"),
    *("speed", "length", "from_end", "at_edge", "travel"),
)


@dataclass(frozen=True, eq=False)
class TrackLooks:
    """How a track's fish looks on a few of its frames."""

    rows: Ints  # of the track
    appearance: FeatureRows


def describe_fish(picture: RGB) -> FeatureRows:
    """Describe a picture of a fish, averaged with its mirror image so that its direction does not matter."""
    small = np.asarray(
        cv2.resize(picture, (descriptors.DESCRIPTOR_SIDE,) * 2, interpolation=cv2.INTER_AREA), np.uint8
    )
    return np.mean(
        [descriptors.describe_crop(each) for each in (small, small[:, ::-1])], axis=0, dtype=np.float32
    )


def describe_tracks(footage: Footage, tracks: Sequence[Track], progress: Progress) -> list[TrackLooks]:
    """Describe each track's fish on a few frames. Boxes that cover no pixels, such as clicks, are skipped."""
    rows = [_rows_to_describe(track, footage.sizes.of(track.frames)) for track in tracks]
    wanted = defaultdict(list)
    for number, track in enumerate(tracks):
        for row in rows[number]:
            wanted[int(track.frames[row])].append((number, track.boxes[row]))
    seen: list[list[FeatureRows]] = [[] for _ in tracks]
    for done, (frame, pixels) in enumerate(footage.read(sorted(wanted))):
        progress(done / len(wanted))
        for number, box in wanted[frame]:
            seen[number].append(describe_fish(cut_crop(pixels, box)))
    return [
        TrackLooks(own, np.array(each, np.float32).reshape(-1, descriptors.DESCRIPTOR_WIDTH))
        for own, each in zip(rows, seen, strict=True)
    ]


def _rows_to_describe(track: Track, sizes: Ints) -> Ints:
    low, high = (
        np.clip(each, 0, sizes) for each in (track.boxes[:, :2], track.boxes[:, :2] + track.boxes[:, 2:])
    )
    usable = np.flatnonzero((high - low).min(axis=1) >= 2)
    step = max(LOOK_EVERY, -(-len(usable) // MOST_LOOKS))
    return usable[min(step, len(usable)) // 2 :: step]


def motion_features(track: Track, size: tuple[int, int]) -> Floats:
    """A row of `MOTION_FEATURES` for each box of a proposal: its odds, its shape and its path."""
    boxes, count, middles = track.boxes, len(track), box_centres(track.boxes)
    sides = np.maximum(boxes[:, 2:], 1)
    side = np.sqrt(sides.prod(axis=1))
    odds = logit(track.certainty.clip(1e-4, 1 - 1e-4))
    scale, aspect = np.log(8 * side / min(size)), np.log(sides[:, 1] / sides[:, 0])
    steps = np.hypot(*np.gradient(middles, axis=0).T) if count > 1 else np.zeros(1)
    columns = {
        "odds": odds - odds.mean(),
        "track_odds": odds.mean(),
        "size": scale,
        "size_squared": scale**2,
        "growth": scale - scale.mean(),
        "aspect": aspect,
        "aspect_squared": aspect**2,
        "speed": np.log(steps / side + 0.02),
        "length": np.log(min(count, 60)),
        "from_end": np.log1p(np.minimum(np.arange(count), np.arange(count)[::-1]).clip(max=8)),
        "at_edge": ((boxes[:, :2] < 1) | (boxes[:, :2] + boxes[:, 2:] > np.array(size) - 1)).any(axis=1),
        "travel": np.log(np.hypot(*np.ptp(middles, axis=0)) / side.mean() + 0.2),
    }
    return np.column_stack([np.broadcast_to(columns[name], count) for name in MOTION_FEATURES])


def proposal_rows(track: Track, looks: TrackLooks, size: tuple[int, int]) -> FeatureRows:
    """The filter's input for each look at a proposal: `MOTION_FEATURES`, and then its appearance."""
    return np.hstack([motion_features(track, size)[looks.rows], looks.appearance], dtype=np.float32)


FAINT = 0.42  # the certainty under which a likely track's ends are cut off
HOPELESS = 0.05  # the certainty under which a track is not offered at all
SURE = 0.5  # with less belief than this in any species, the track is left unnamed
LARGEST_WEIGHT = 1e9  # far above any fitted weight, and far below what would overflow
FINDING = 0.6  # of the work of detecting


@dataclass(frozen=True, eq=False)
class LightModel:
    species: tuple[str, ...]
    keeper: Floats  # gives the log odds that a proposal is a fish that people would mark
    namer: Floats  # a row for each species

    @property
    def kind(self) -> Kind:
        return "light"

    @property
    def searches_sets(self) -> bool:
        return False

    @classmethod
    def restore(cls, species: tuple[str, ...], arrays: Arrays) -> Self:
        shapes = {
            "keeper": (len(MOTION_FEATURES) + DESCRIPTOR_WIDTH + 1,),
            "namer": (len(species), DESCRIPTOR_WIDTH + 1),
        }
        if {name: array.shape for name, array in arrays.items()} != shapes:
            raise InputError(NOT_A_MODEL)
        if any((np.abs(array.astype(np.float64)) > LARGEST_WEIGHT).any() for array in arrays.values()):
            raise InputError(NOT_A_MODEL)
        return cls(species, arrays["keeper"].astype(np.float64), arrays["namer"].astype(np.float64))

    def arrays(self) -> Arrays:
        return {"keeper": self.keeper, "namer": self.namer}

    def detect(
        self, footage: Footage, start: int = 0, stop: int | None = None, progress: Progress = no_progress
    ) -> DetectorResult:
        found = detect(footage, start, stop, sub_progress(progress, 0, FINDING))
        proposals = found.annotation.tracks
        looks = describe_tracks(footage, proposals, sub_progress(progress, FINDING, 1))
        judged = (self.judge_proposal(*each, footage.size) for each in zip(proposals, looks, strict=True))
        progress(1)
        return replace(found, annotation=replace(found.annotation, tracks=tuple(filter(None, judged))))

    def judge_proposal(self, track: Track, looks: TrackLooks, size: tuple[int, int]) -> Track | None:
        """The proposal with the model's own certainty and species, or None if it is unlikely to be a fish."""
        if not len(looks.rows):
            return None
        odds = _apply_weights(self.keeper, proposal_rows(track, looks, size))
        smooth = gaussian_filter1d(odds, 1, mode="nearest")
        certainty = expit(np.interp(np.arange(len(track)), looks.rows, smooth))
        if certainty.mean() < HOPELESS:
            return None
        track = replace(track, certainty=certainty, taxon=self._choose_species(looks.appearance, expit(odds)))
        clear = np.flatnonzero(certainty >= FAINT)
        return track.take(slice(clear[0], clear[-1] + 1)) if len(clear) > 1 else track

    def _choose_species(self, appearance: FeatureRows, weights: Floats) -> str | None:
        if not self.species:
            return None
        beliefs = np.average(softmax(_apply_weights(self.namer, appearance), axis=1), axis=0, weights=weights)
        return self.species[int(beliefs.argmax())] if beliefs.max() >= SURE else None


def _apply_weights(weights: Floats, rows: FeatureRows) -> Floats:
    return rows @ weights[..., :-1].T + weights[..., -1]


MISPLACED = 0.2  # IoU: a poor box on a marked fish, rather than some other fish


@dataclass
class LightTrainingSet:
    """What the light model is fitted to: proposals marked as fish or not, and fish with their taxa."""

    proposals: list[FeatureRows] = field(default_factory=list)
    hits: list[bool] = field(default_factory=list)
    fish: list[FeatureRows] = field(default_factory=list)  # appearances
    taxa: list[str] = field(default_factory=list)

    def add_video(self, example: Example, budget: int, progress: Progress) -> None:
        """Run the motion detector on about `budget` frames of the video, and add what they show.

        An image set has no motion, so it only shows what each species looks like.
        """
        footage, truth = example.footage, example.annotation
        covered = truth.coverage & Coverage.whole(len(footage))
        linked = footage.kind.frames_are_linked
        parts = (
            choose_stretches(covered, budget) if linked else choose_pictures(covered, budget // LOOK_EVERY)
        )
        proposals: list[Track] = []
        for n, part in enumerate(parts if linked else ()):
            step = sub_progress(progress, n / len(parts) / 2, (n + 1) / len(parts) / 2)
            proposals += detect(footage, *part, step).annotation.tracks
        studied = covered & Coverage.of(parts)
        named = [track.clip(studied) for track in truth.tracks if track.taxon]
        looks = describe_tracks(footage, [*proposals, *named], sub_progress(progress, 0.5, 1))
        self.add_proposals(proposals, looks[: len(proposals)], truth, footage.size)
        for track, own in zip(named, looks[len(proposals) :], strict=True):
            self.add_fish(own.appearance, str(track.taxon))

    def add_fish(self, appearance: FeatureRows, taxon: str) -> None:
        self.fish.extend(appearance)
        self.taxa += [taxon] * len(appearance)

    def add_proposals(
        self,
        proposals: Sequence[Track],
        looks: Sequence[TrackLooks],
        truth: Annotation,
        size: tuple[int, int],
    ) -> None:
        """Add each proposal, marked by whether it is on a true fish.

        Proposals on named fish are added as examples of their species too, because the classifier will be
        shown just such boxes.
        """
        marked = ObjectColumns.from_annotation(truth, truth.coverage, {})
        on_frame, nothing = marked.by_frame(), np.empty(0, np.int64)
        for track, own in zip(proposals, looks, strict=True):
            rows = proposal_rows(track, own, size)
            for look in np.flatnonzero(truth.coverage.contains(track.frames[own.rows])):
                row = own.rows[look]
                there = on_frame.get(int(track.frames[row]), nothing)
                overlaps = truth_overlaps(marked.boxes[there], track.boxes[row, None])[:, 0]
                overlap = overlaps.max(initial=0)
                if truth.scope == Scope.LISTED and overlap < MISPLACED:
                    continue  # it may be a species that nobody was looking for
                self.proposals.append(rows[look])
                self.hits.append(bool(overlap >= OVER_HALF))
                if self.hits[-1] and (taxon := marked.taxa[there[overlaps.argmax()]]):
                    self.add_fish(own.appearance[look, None], taxon)


# F1 is greatest when the threshold is half of that F1, which is about 0.3. This bias moves 0.3 to 0.5.
BENEFIT_OF_DOUBT = 0.85  # log odds
KEEPER_FREEDOM, NAMER_FREEDOM = 1.0, 3.0  # scikit-learn's C
EVENNESS = 0.7  # 0 weighs species as often as they were seen, and 1 all equally
MOST_ROWS = 20_000


def fit_training_set(lessons: LightTrainingSet) -> LightModel:
    species = tuple(sorted(set(lessons.taxa)))
    namer = _fit_namer(lessons) if len(species) > 1 else np.zeros((len(species), DESCRIPTOR_WIDTH + 1))
    return LightModel(species, _fit_keeper(lessons), namer)


def _fit_keeper(lessons: LightTrainingSet) -> Floats:
    if len(set(lessons.hits)) < 2:  # all are fish or none are, so use the motion detector's own odds
        return np.concatenate(
            [np.isin(MOTION_FEATURES, ["odds", "track_odds"]), np.zeros(DESCRIPTOR_WIDTH + 1)]
        )
    rows, hits = _thin_rows(lessons.proposals, np.array(lessons.hits))
    bearing, appearance = np.split(rows, [len(MOTION_FEATURES)], axis=1)
    spread = np.concatenate([np.maximum(bearing.std(axis=0), 0.3), _column_scales(appearance)])
    weights = _fit_regression(rows, hits, spread, KEEPER_FREEDOM)[1]
    weights[-1] += BENEFIT_OF_DOUBT
    return weights


def _fit_namer(lessons: LightTrainingSet) -> Floats:
    rows, taxa = _thin_rows(lessons.fish, np.unique(lessons.taxa, return_inverse=True)[1])
    sample_weights = np.bincount(taxa)[taxa] ** -EVENNESS
    return _fit_regression(
        rows, taxa, _column_scales(rows), NAMER_FREEDOM, sample_weights / sample_weights.mean()
    )


def _thin_rows(rows: list[FeatureRows], classes: np.ndarray) -> tuple[FeatureRows, np.ndarray]:
    """An even selection of the rows that fits in memory and includes every class."""
    firsts = np.unique(classes, return_index=True)[1]
    kept = np.union1d(firsts, np.linspace(0, len(rows) - 1, min(len(rows), MOST_ROWS)).round().astype(int))
    return np.array([rows[each] for each in kept]), classes[kept]


def _column_scales(appearance: FeatureRows) -> Floats:
    """The scale of each column. Dividing by it gives colour, texture, shape and the rest equal weight."""
    kinds = np.add.reduceat(appearance.var(axis=0, dtype=np.float64), np.cumsum([0, *ASPECT_WIDTHS[:-1]]))
    return np.repeat(np.sqrt(kinds) + 1e-3, ASPECT_WIDTHS)


def _fit_regression(
    rows: FeatureRows,
    classes: np.ndarray,
    spread: Floats,
    inverse_regularisation: float,
    sample_weights: ArrayLike | None = None,
) -> Floats:
    """Fit a logistic regression, and return a row of weights for each class.

    With only two classes, the first row is all zeros.
    """
    mean = rows.mean(axis=0)
    regression = LogisticRegression(C=inverse_regularisation, max_iter=150, tol=3e-4)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        regression.fit((rows - mean) / spread.astype(np.float32), classes, sample_weight=sample_weights)
    slopes = regression.coef_ / spread
    weights = np.column_stack([slopes, regression.intercept_ - slopes @ mean])
    return np.vstack([np.zeros_like(weights), weights]) if len(weights) == 1 else weights


FRAME_BUDGET = 30_000  # studied at an effort of 1, shared among the videos
LEAST_FRAMES = 100  # of each video
VIDEOS_DONE, CROPS_DONE = 0.85, 0.95  # where each ends on the progress bar


def fit_light(
    examples: Sequence[Example], crops: Sequence[LabelledCrop], progress: Progress, effort: float
) -> LightModel:
    if not any(example.annotation.object_count for example in examples):
        raise InputError("There are no fish to learn from. Mark some first.")
    lessons, left = LightTrainingSet(), round(FRAME_BUDGET * effort)
    # Shortest first, so that what they leave of their share goes to the longer ones.
    for done, example in enumerate(sorted(examples, key=lambda each: len(each.annotation.coverage))):
        budget = max(left // (len(examples) - done), LEAST_FRAMES)
        part = VIDEOS_DONE * done / len(examples), VIDEOS_DONE * (done + 1) / len(examples)
        lessons.add_video(example, budget, sub_progress(progress, *part, f"Studying {example.name}"))
        left -= min(budget, len(example.annotation.coverage))
    for done, crop in enumerate(crops):
        sub_progress(progress, VIDEOS_DONE, CROPS_DONE)(done / len(crops), "Studying crops")
        lessons.add_fish(describe_fish(crop.picture)[None], crop.taxon)
    progress(CROPS_DONE, "Fitting")
    return fit_training_set(lessons)
