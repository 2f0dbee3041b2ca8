"""`read` prints a MOTChallenge sequence as TrackEval loads it. `score` prints its scores for a file of cases.

A case is a list of videos, and a video is a list of frames: [true ids, the run's ids, their IoUs].
"""

import json
import sys
from pathlib import Path

import numpy as np
from trackeval.datasets import MotChallenge2DBox
from trackeval.metrics import CLEAR, HOTA, Identity

METRICS = CLEAR({"PRINT_CONFIG": False}), Identity({"PRINT_CONFIG": False}), HOTA()


def read(truth_folder, runs_folder, run, sequence):
    folders = {"GT_FOLDER": truth_folder, "TRACKERS_FOLDER": runs_folder}
    dataset = MotChallenge2DBox({**folders, "SEQ_INFO": {sequence: None}, "SKIP_SPLIT_FOL": True})
    return dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data(run, sequence), "pedestrian")


def as_sequence(frames):
    data = {
        "num_timesteps": len(frames),
        "similarity_scores": [np.reshape(ious, (len(true), len(run))) for true, run, ious in frames],
    }
    for column, side in enumerate(("gt", "tracker")):
        ids = data[f"{side}_ids"] = [np.array(frame[column], int) for frame in frames]
        every = np.concatenate(ids)
        data[f"num_{side}_ids"], data[f"num_{side}_dets"] = len(set(every)), len(every)
    return data


def score_case(videos):
    sequences = list(map(as_sequence, videos))
    clear, identity, hota = (
        metric.combine_sequences(dict(enumerate(map(metric.eval_sequence, sequences)))) for metric in METRICS
    )
    return {
        "mota": clear["MOTA"],
        "idf1": identity["IDF1"],
        "hota": hota["HOTA"].mean(),
        "switches": clear["IDSW"],
    }


def score(path):
    return list(map(score_case, json.loads(Path(path).read_text())))


print(
    json.dumps({"read": read, "score": score}[sys.argv[1]](*sys.argv[2:]), default=lambda each: each.tolist())
)
