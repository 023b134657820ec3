"""Fits LambdaMART on one thread and measures it. Usage: lambdamart.py TRAINING HELD_BACK FEATURES"""

import json
import sys
import time

import lightgbm
import numpy as np
from numpy.typing import NDArray

TREES = 250
SETTINGS = {
    "objective": "lambdarank",
    "num_leaves": 31,
    "learning_rate": 0.06,
    "min_data_in_leaf": 100,
    "feature_fraction": 0.7,
    "num_threads": 1,
    "verbose": -1,
}


def read(path: str, width: int) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.intp]]:
    """The features and label of each row, and the length of each list."""
    table = np.fromfile(path, dtype="<f4").reshape(-1, width + 2)
    return np.ascontiguousarray(table[:, 2:]), table[:, 1].copy(), np.bincount(table[:, 0].astype(np.intp))


def main(training: str, held_back: str, width: int) -> None:
    features, labels, lengths = read(training, width)
    start = time.perf_counter()
    model = lightgbm.train(SETTINGS, lightgbm.Dataset(features, labels, group=lengths), TREES)
    seconds = time.perf_counter() - start

    features, labels, lengths = read(held_back, width)
    bounds = np.cumsum(lengths)[:-1]
    lists = zip(np.split(np.asarray(model.predict(features)), bounds), np.split(labels, bounds), strict=True)
    ranks = np.array([np.sum(scores >= scores[chosen.argmax()]) for scores, chosen in lists])
    print(json.dumps({"seconds": seconds, "mrr": float(np.mean(1 / ranks))}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
