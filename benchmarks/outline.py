"""Outlines from a click and from a box, against plain SAM 2.1 and GrabCut. Needs the `ai` extra.

Run with `python -m benchmarks.outline`. Times are CPU time on one thread.
"""

import time
from collections import defaultdict

import cv2
import numpy as np
import shapely
import torch
from transformers import Sam2Config, Sam2Model

from annotator.core.geometry.boxes import bounding_box, box_centres, iou
from annotator.core.vision import pretrained
from annotator.core.vision.outline import DEFAULT_SAM, ClassicalOutliner, OutlinePrompt, SamOutliner
from annotator.core.vision.outline.sam import DEVIATION, MEAN
from benchmarks.lifeclef import clips
from tests.paths import SAMPLES

LOOSE = 0.08
PLAIN_SIDE = 512
FISH_PER_CLIP = 2
TARGETS = {"SAM, click": 0.78, "SAM, box": 0.83, "classical, box": 0.75}
TIME_TARGETS = {"SAM, click": 1, "SAM, box": 1, "SAM, refining click": 0.1, "SAM, click on a frame": 1}


class PlainSam:
    """The whole picture at 512 in float32, and the mask that SAM scores highest."""

    def __init__(self):
        folder = pretrained.locate_model(DEFAULT_SAM)
        config = Sam2Config.from_pretrained(folder)
        config.prompt_encoder_config.image_size = PLAIN_SIDE
        config.vision_config.backbone_feature_sizes = [[PLAIN_SIDE // step] * 2 for step in (4, 8, 16)]
        self.model = Sam2Model.from_pretrained(folder, config=config).eval().requires_grad_(False)

    def click(self, picture, point):
        pixels = (cv2.resize(picture, (PLAIN_SIDE, PLAIN_SIDE)) - MEAN) / DEVIATION
        self.size = np.array(picture.shape[1::-1])
        self.embedding = self.model.get_image_embeddings(torch.from_numpy(pixels).permute(2, 0, 1)[None])
        return self.mask(input_points=self.scaled([point])[None, None])

    def box_on_same_picture(self, prompt):
        return self.mask(input_boxes=self.scaled(prompt.corners).reshape(1, 1, 4), multimask_output=False)

    def scaled(self, points):
        return torch.tensor(np.array(points) / self.size * PLAIN_SIDE, dtype=torch.float32)

    def mask(self, **prompt):
        out = self.model(image_embeddings=self.embedding, **prompt)
        return cv2.resize(out.pred_masks[0, 0, out.iou_scores.argmax()].numpy(), self.size.tolist()) > 0


def grabcut(picture, box):
    """Seeded with the box's ellipse."""
    rows, columns = np.indices(picture.shape[:2]) + 0.5
    across = np.abs(np.dstack([columns, rows]) - box_centres(box)) / (box[2:] / 2)
    reach = np.linalg.norm(across, axis=-1)
    kinds = [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD]
    labels = np.select([reach < 0.4, reach < 1, across.max(axis=-1) < 1], kinds, cv2.GC_BGD).astype(np.uint8)
    cv2.grabCut(picture, labels, None, None, None, 3, cv2.GC_INIT_WITH_MASK)
    return labels % 2 == 1


def filled(outline, shape):
    if outline is None:
        return np.zeros(shape, bool)
    rows, columns = np.indices(shape) + 0.5
    return shapely.contains_xy(shapely.Polygon(outline.contour), columns, rows)


def deepest(mask):
    """The point farthest inside a mask, where a person would click, and how far that is."""
    depth = cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    return (column + 0.5, row + 0.5), depth.max()


def corrected(click, found, truth):
    """The prompt after a second click, in the middle of the largest mistake."""
    (missed, how_far), (extra, how_much) = deepest(truth & ~found), deepest(found & ~truth)
    return OutlinePrompt([click, missed]) if how_far >= how_much else OutlinePrompt([click], [extra])


class Results:
    def __init__(self):
        self.scores, self.times = defaultdict(list), defaultdict(list)

    def run(self, name, function, *arguments):
        start = time.process_time()
        result = function(*arguments)
        self.times[name].append(time.process_time() - start)
        return result

    def overlap(self, name, truth, function, *arguments):
        found = self.run(name, function, *arguments)
        mask = found if isinstance(found, np.ndarray) else filled(found, truth.shape)
        self.scores[name].append((mask & truth).sum() / (mask | truth).sum())
        return mask

    def show(self):
        plain = np.mean(self.times["plain SAM, click"])
        print(f"Plain SAM takes {plain:.2f} s. Ours encodes in {pretrained.fast_dtype()}.")
        print(f"{'':28}{'n':>4}{'IoU':>7}{'target':>8}{'>0.5':>6}{'time':>7}{'target':>8}")
        for name, scores in self.scores.items():
            print(
                f"{name:28}{len(scores):4}{np.mean(scores):7.3f}{TARGETS.get(name, ''):>8}"
                f"{np.mean(np.array(scores) > 0.5):6.0%}{np.mean(self.times[name]) / plain:7.3f}"
                f"{TIME_TARGETS.get(name, ''):>8}"
            )


def on_crops(results, plain, outliners):
    for path in sorted((SAMPLES / "outlines" / "images").iterdir()):
        picture = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        truth = cv2.imread(str(path.parent.with_name("masks") / path.name), cv2.IMREAD_GRAYSCALE) > 0
        tight = np.array(cv2.boundingRect(truth.astype(np.uint8)), float)
        box = np.concatenate([tight[:2] - LOOSE * tight[2:], (1 + 2 * LOOSE) * tight[2:]])
        (click, _), boxed = deepest(truth), OutlinePrompt(box=tuple(box))
        results.overlap("plain SAM, click", truth, plain.click, picture, click)
        results.overlap("plain SAM, box (decoder)", truth, plain.box_on_same_picture, boxed)
        results.overlap("GrabCut, box", truth, grabcut, picture, box)
        for name, outliner in outliners.items():
            found = results.overlap(
                f"{name}, click", truth, outliner.outline, picture, OutlinePrompt([click]), path
            )
            again = corrected(click, found, truth)
            results.overlap(f"{name}, refining click", truth, outliner.outline, picture, again, path)
            results.overlap(f"{name}, box", truth, outliner.outline, picture, boxed)


def on_frames(results, outliners):
    """A click in the middle of a labelled box, scored by the bounds of its outline."""
    rng = np.random.default_rng(0)
    for clip in clips("test"):
        tracks = clip.truth.tracks
        for track in (tracks[i] for i in rng.permutation(len(tracks))[:FISH_PER_CLIP]):
            middle = len(track) // 2
            ((_, picture),) = clip.footage.read([int(track.frames[middle])])
            box = track.boxes[middle]
            for method, outliner in outliners.items():
                name = f"{method}, click on a frame"
                found = results.run(name, outliner.outline, picture, OutlinePrompt([tuple(box_centres(box))]))
                results.scores[name].append(iou(box, bounding_box(found.contour)) if found else 0)


def main():
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    results, outliners = Results(), {"SAM": SamOutliner(), "classical": ClassicalOutliner()}
    on_crops(results, PlainSam(), outliners)
    on_frames(results, outliners)
    results.show()


if __name__ == "__main__":
    main()
