"""How well crops are clustered by species, from their pixels alone, and at what cost.

Run with `python -m benchmarks.clustering [crops] [video] [scale] [--cache FOLDER]`. Settings were chosen on
every other trajectory of the Fish4Knowledge crops. The cache keeps features: empty it if an embedder changes.
"""

import resource
import time
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.metrics.cluster import contingency_matrix

from annotator.core.appearance import DEFAULT_MODEL, descriptors, embedder, join, organise
from annotator.core.appearance.clustering import usual_cluster_count
from annotator.core.appearance.embedding import embed_files, list_image_files
from annotator.core.crops.cutouts import MARGIN, cut_crop
from benchmarks.lifeclef import clips
from tests.paths import SAMPLES

CLUSTERS = 156
MANY = 100_000


def quality(cluster, species):
    table = contingency_matrix(cluster, species)
    wrong = 1 - table.max(axis=1).sum() / len(species)
    return f"{wrong:.1%} wrong, {len(set(table.argmax(axis=1)))} of {table.shape[1]} species"


def compare(title, features, species, clusters):
    plain = fcluster(ward(features[:, descriptors.DESCRIPTOR_WIDTH :]), clusters, "maxclust")
    print(f"{title}: {len(species):,} crops in {clusters} clusters")
    print(f"  baseline, Ward on the DINOv2 features: {quality(plain, species)}")
    for name, columns in (("colour and texture", descriptors.DESCRIPTOR_WIDTH), ("with DINOv2", None)):
        cluster = organise(features[:, :columns], clusters).cluster
        sizes = np.bincount(cluster)
        print(f"  {name}: {quality(cluster, species)}; median size {np.median(sizes):.0f}, most {sizes[0]}")


@cache
def real_crops(store):
    paths, _ = list_image_files(SAMPLES / "crops/images")
    file = store / "crops.npy"
    if not file.exists():
        model, start = embedder(DEFAULT_MODEL), time.process_time()
        np.save(file, embed_files(paths, model).features)
        print(f"Read and embedded {len(paths) / (time.process_time() - start):.0f} crops a CPU second")
    species = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
    trajectory = [int(path.stem.split("_")[1]) for path in paths]
    return np.load(file), species, np.unique(trajectory, return_inverse=True)[1] % 2 == 1


def crops(store):
    features, species, odd = real_crops(store)
    compare("All (targets 7% and 4%)", features, species, CLUSTERS)
    for title, rows in (("Even trajectories, tuned on", ~odd), ("Odd trajectories, held out", odd)):
        compare(title, features[rows], species[rows], usual_cluster_count(rows.sum()))
    old = organise(features[~odd])
    new = join(features[~odd], old.points, old.cluster, features[odd])
    cluster = np.concatenate([old.cluster, new.cluster])
    together = quality(cluster, np.concatenate([species[~odd], species[odd]]))
    print(f"The odd joined to the even: {cluster.max() + 1} clusters, {together}")


def video(store):
    """Other crops: two views of each LifeCLEF test track, cut as the application does and at the bare box."""
    pictures, species = [], []
    for clip in clips("test"):
        views = sorted(
            (int(track.frames[row]), track.boxes[row].tolist(), str(track.taxon).lower())
            for track in clip.truth.tracks
            for row in {len(track) // 4, len(track) * 3 // 4}
        )
        for (_, frame), (_, box, name) in zip(
            clip.footage.read(view[0] for view in views), views, strict=True
        ):
            wide = cut_crop(frame, np.array(box))
            top, left = (int(side * MARGIN / (1 + 2 * MARGIN)) for side in wide.shape[:2])
            pictures.append((wide, wide[top : len(wide) - top, left : wide.shape[1] - left]))
            species.append(name)
    model = embedder(DEFAULT_MODEL)
    for title, images in zip(("with margins", "bare boxes"), zip(*pictures, strict=True), strict=True):
        compare(f"LifeCLEF, {title}", model.embed(images), species, usual_cluster_count(len(species)))


def scale(store):
    real_crops(store)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:  # so that the peak of memory is its own
        print(pool.submit(many, store).result())


def many(store):
    real, species, _ = real_crops(store)
    rng = np.random.default_rng(0)
    source, spread = rng.integers(len(real), size=MANY), real.std(axis=0)
    features = real[source]
    for chunk in np.array_split(features, 100):
        chunk += 0.5 * spread * rng.standard_normal(chunk.shape, np.float32)
    start = time.process_time()
    found = organise(features)
    middle = time.process_time()
    join(features[1000:], found.points[1000:], found.cluster[1000:], features[:1000])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return (
        f"{MANY:,} rows generated by perturbing the real features: {found.cluster.max() + 1} clusters in "
        f"{middle - start:.0f} CPU seconds (target 300), {quality(found.cluster, species[source])}; "
        f"1,000 more join in {time.process_time() - middle:.0f}; peak {peak:.2f} GB (target 2)"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (crops, video, scale)}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="|".join(parts))
    parser.add_argument("--cache", type=Path)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        (given.cache or Path(scratch)).mkdir(parents=True, exist_ok=True)
        for name in given.parts:
            parts[name](given.cache or Path(scratch))
