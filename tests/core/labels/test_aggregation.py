import numpy as np
import pytest

from annotator.core.labels import METHODS, NO_LABEL, aggregate_labels
from annotator.core.labels.aggregation import NamedVote, aggregate_votes
from tests.core.labels.crowds import simulate

every_method = pytest.mark.parametrize("method", METHODS)
pytestmark = pytest.mark.filterwarnings("error")


def aggregate(rows, **options):
    return aggregate_labels(*np.array(rows, dtype=np.int64).reshape(-1, 3).T, **options)


def accuracy(crowd, method):
    return np.mean(aggregate_labels(*crowd[0], method=method).label == crowd[1])


@every_method
@pytest.mark.parametrize(
    ("rows", "known", "labels"),
    [
        ([], {}, []),
        ([], {1: 7}, [NO_LABEL, 7]),
        ([(0, 0, 5)], {}, [5]),
        ([(2, 9, 40), (0, 9, 3)], {}, [3, NO_LABEL, 40]),
        ([(0, 0, 1), (0, 1, 1), (0, 2, 2)], {}, [1]),
        ([(0, 0, 1), (0, 1, 1)], {0: 4}, [4]),
    ],
)
def test_small_polls(method, rows, known, labels):
    found = aggregate(rows, known=known, method=method)
    assert found.label.tolist() == labels
    assert ((found.confidence > 0) == (found.label != NO_LABEL)).all()
    assert all(found.confidence[item] == 1 for item in known)


@every_method
@pytest.mark.parametrize("seed", range(12))
def test_any_poll_gives_probabilities_whatever_the_order_of_rows(method, seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(rng.choice([1, 2, 5, 40], 3), size=(rng.choice([3, 30, 300]), 3))
    weight, order = rng.choice([0, 0.01, 0.3, 1], len(rows)), rng.permutation(len(rows))
    options = {"method": method, "known": {0: 45} if seed % 2 else {}}
    found = aggregate(rows, weight=weight, **options)
    assert ((found.confidence >= 0) & (found.confidence <= 1)).all()
    np.testing.assert_equal(tuple(found), tuple(aggregate(rows[order], weight=weight[order], **options)))


def test_ties_follow_neither_the_rows_nor_the_labels_names():
    votes = [NamedVote(str(item), worker, worker) for item in range(100) for worker in "ab"]
    found = aggregate_votes(votes, "majority")
    assert found == aggregate_votes(votes[::-1], "majority")
    assert 30 < sum(verdict.label == "a" for verdict in found) < 70


@pytest.mark.parametrize("method", ["default", "majority"])
def test_repeating_oneself_or_being_discounted_wins_nothing(method):
    assert aggregate([(0, 0, 1)] * 5 + [(0, 1, 2), (0, 2, 2)], method=method).label == [2]
    rows = [(0, 0, 1), (0, 1, 1), (0, 2, 2)]
    assert aggregate(rows, weight=np.array([0.2, 0.2, 1]), method=method).label == [2]


@pytest.mark.parametrize("method", ["default", "glad-seeded"])
def test_experts_show_whom_to_trust_against_a_majority(method):
    rows = [(item, worker, (item + (worker > 0)) % 3) for item in range(60) for worker in range(3)]
    found = aggregate(rows, known={item: item % 3 for item in range(40)}, method=method)
    assert found.label.tolist() == [item % 3 for item in range(60)]
    assert found.ability[0] > 0.9 > 0.1 > found.ability[1]


def test_dawid_skene_is_the_textbook_em():
    (item, worker, label), _ = simulate(150, 8, 3, 5, biased=0.5)
    said = np.zeros((150, 8, 3))
    said[item, worker, label] = 1
    belief = said.sum(1) / said.sum((1, 2))[:, None]
    for _ in range(100):
        confusion = np.einsum("ik,iwl->wkl", belief, said) + 1e-10
        confusion /= confusion.sum(2, keepdims=True)
        belief = belief.mean(0) * np.exp(np.einsum("iwl,wkl->ik", said, np.log(confusion)))
        belief /= belief.sum(1, keepdims=True)
    found = aggregate_labels(item, worker, label, method="dawid-skene")
    assert found.confidence == pytest.approx(belief[np.arange(150), found.label], abs=0.05)
    assert np.mean(found.label == belief.argmax(1)) > 0.99


@pytest.mark.parametrize("method", ["default", "glad", "dawid-skene"])
def test_weighing_people_beats_counting_them_among_spammers(method):
    crowd = simulate(800, 30, 4, 6, spammers=0.5, tail=0)
    assert accuracy(crowd, method) > accuracy(crowd, "majority") + 0.05


def test_the_default_is_sound_with_many_species_and_few_votes_a_person():
    crowd = votes, truth = simulate(2000, 1500, 300, 4)
    assert accuracy(crowd, "default") > accuracy(crowd, "majority") + 0.03
    found = aggregate_labels(*votes)
    right = found.label == truth
    assert found.confidence.mean() == pytest.approx(right.mean(), abs=0.05)
    assert right[found.confidence > 0.9].mean() > 0.95 > 0.6 > right[found.confidence < 0.5].mean()


@pytest.mark.parametrize("weight", [1, 0.1])
def test_a_lone_voter_is_believed_but_not_certain_even_of_a_rare_species(weight):
    labels = [0] * 500 + list(range(1, 30))
    found = aggregate([(at, 0, label) for at, label in enumerate(labels)], weight=np.full(529, weight))
    assert found.label.tolist() == labels
    assert 0.3 < found.confidence.min() < found.confidence.max() < 0.99
