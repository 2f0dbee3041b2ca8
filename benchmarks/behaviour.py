"""Behaviour classifiers on generated trajectories, beside simpler ways to decide. No real labels exist."""

import sys

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from annotator.core.behaviour.evaluation import BehaviourScore
from annotator.core.behaviour.recogniser import standardise_features, train_recogniser
from benchmarks.swimmers import BEHAVIOURS, examples

SIZES = {"16 samples": (4, 4), "120 samples": (20, 6)}  # videos, and samples from each
SEED = 100  # settings were chosen on seeds below this


def regression(learning, fresh, columns):
    def means(side):
        return [each.features.mean(axis=0)[columns] for each in side]

    model = make_pipeline(StandardScaler(), LogisticRegression())
    return model.fit(means(learning), [each.accepted for each in learning]).predict(means(fresh))


def one_hmm(recogniser, learning, fresh):
    """The behaviour's HMM alone, with a threshold midway between its scores for the two kinds of sample."""

    def scores(side):
        steps = [standardise_features(each.features, recogniser.centre, recogniser.spread) for each in side]
        return np.array([recogniser.behaviour.score(each) / len(each) for each in steps])

    known, accepted = scores(learning), np.array([each.accepted for each in learning])
    return scores(fresh) > (np.median(known[accepted]) + np.median(known[~accepted])) / 2


def measure(dataset, fresh):
    trained = train_recogniser(dataset)
    learning = [each for each in dataset if each.recording in trained.recordings]
    detected = {
        "Shoalmark": np.array([trained.recogniser.margin(each.features) > 0 for each in fresh]),
        "One HMM": one_hmm(trained.recogniser, learning, fresh),
        "Mean speed": regression(learning, fresh, slice(1)),
        "Regression on mean features": regression(learning, fresh, slice(None)),
    }
    truth = np.array([each.accepted for each in fresh])
    outcomes = {name: BehaviourScore.from_detections(truth, each) for name, each in detected.items()}
    return {name: (each.detection_rate, each.false_alarm_rate) for name, each in outcomes.items()}


def main(seed=SEED):
    print("Generated behaviours: detected / false alarms, on 200 excerpts of 50 further generated videos.")
    print("Context, not a comparison: the paper has 82% / 24% on real fish. The rule alone has 100% / 100%.")
    fresh = {name: examples(name, 50, 4, seed + 1) for name in BEHAVIOURS}
    for size, shape in SIZES.items():
        rows = {name: measure(examples(name, *shape, seed), fresh[name]) for name in BEHAVIOURS}
        methods = list(rows["pairing"])
        rows["mean"] = {m: np.mean([row[m] for row in rows.values()], axis=0) for m in methods}
        print(f"\n| {size} | {' | '.join(methods)} |")
        for name, row in rows.items():
            print(f"| {name} | {' | '.join(f'{hit:.0%} / {false:.0%}' for hit, false in row.values())} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
