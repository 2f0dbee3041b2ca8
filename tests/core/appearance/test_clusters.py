import numpy as np
import pytest

from annotator.core.appearance import clustering, embedder, join, organise
from annotator.core.appearance.embedding import embed_files, list_image_files
from annotator.core.errors import InputError
from tests.core.appearance.fish import crops, wrong

KINDS = np.arange(160) % 4


@pytest.fixture(scope="module")
def features():
    return embedder(None).embed(crops(KINDS))


def test_clusters_follow_the_fish_and_not_the_scene(features):
    found = organise(features, 12)
    sizes = np.bincount(found.cluster).tolist()
    assert wrong(found.cluster, KINDS) == 0
    assert len(sizes) == 12
    assert sizes == sorted(sizes, reverse=True)
    assert (organise(features, 12).cluster == found.cluster).all()


@pytest.mark.parametrize(
    ("count", "asked", "made"),
    [(0, None, 0), (1, None, 1), (1, 5, 1), (2, None, 2), (2, 1, 1), (10, None, 4), (10, 156, 10)],
)
def test_a_few_crops(features, count, asked, made):
    found = organise(features[:count], asked)
    assert set(found.cluster) == set(range(made))
    assert found.points.shape == (count, 64)
    assert found.points.dtype == np.float32
    assert np.isfinite(found.points).all()


def test_no_clusters_is_refused(features):
    with pytest.raises(InputError, match="1 or more"):
        organise(features, 0)


@pytest.mark.parametrize("copies", [2, 30])
@pytest.mark.parametrize("different", [1, 3])
def test_copies_of_one_image_stay_together(features, different, copies):
    cluster = organise(np.repeat(features[:different], copies, axis=0), 5).cluster
    assert len(set(cluster)) == different
    assert (np.ptp(cluster.reshape(different, copies), axis=1) == 0).all()


@pytest.mark.parametrize("asked", [2, 12, 40])
def test_a_collection_too_large_for_one_tree_is_clustered_in_parts(features, monkeypatch, asked):
    monkeypatch.setattr(clustering, "LARGEST_PART", 45)
    cluster = organise(features, asked).cluster
    assert set(cluster) == set(range(asked))
    assert asked < 12 or wrong(cluster, KINDS) == 0


def test_known_fish_join_old_clusters_and_a_new_kind_makes_its_own(features):
    is_old = (KINDS < 3) & (np.arange(160) < 140)
    old, kinds = organise(features[is_old]), KINDS[~is_old]
    new = join(features[is_old], old.points, old.cluster + 100, features[~is_old])
    assert ((new.cluster > old.cluster.max() + 100) == (kinds == 3)).all()
    assert wrong([*old.cluster + 100, *new.cluster], [*KINDS[is_old], *kinds]) == 0
    gaps = np.linalg.norm(new.points[:, None] - old.points, axis=2)
    assert (KINDS[is_old][gaps.argmin(axis=1)] == kinds)[kinds < 3].all()
    assert gaps[kinds == 3].min(axis=1).mean() > gaps[kinds < 3].min(axis=1).max()


@pytest.mark.parametrize("count", [0, 1, 2, 10])
def test_many_crops_join_a_few(features, count):
    old = organise(features[:count])
    new = join(features[:count], old.points, old.cluster, features[count:])
    assert len(set(new.cluster)) > 12
    gaps = np.linalg.norm(new.points[:, None] - new.points, axis=2)
    assert (KINDS[count:][gaps.argsort(axis=1)[:, 1]] == KINDS[count:]).all()


def test_nothing_joins(features):
    old = organise(features[:10])
    assert len(join(features[:10], old.points, old.cluster, features[:0]).cluster) == 0


def test_real_crops_are_grouped_by_species(samples):
    paths = list_image_files(samples / "crops/images")[0][::6]
    species = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
    cluster = organise(embed_files(paths, embedder(None)).features).cluster
    assert wrong(cluster, species) < 0.15 * len(paths)  # 56% are not of the commonest species
