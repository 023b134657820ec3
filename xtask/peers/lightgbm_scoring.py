"""The median time that LightGBM takes to score ready-made rows on one thread. Usage: lightgbm_scoring.py ROWS"""

import json
import statistics
import sys
import timeit

import lightgbm
import numpy as np

FEATURES = 46
TREES = 250
LEAVES = 31


def main(candidates: int) -> None:
    generator = np.random.default_rng(0)
    features = generator.standard_normal((30_000, FEATURES), dtype=np.float32)
    # Every feature matters, so the trees fill all their leaves.
    target = np.tanh(features * generator.standard_normal(FEATURES)).sum(axis=1)
    settings = {"num_leaves": LEAVES, "verbosity": -1}
    model = lightgbm.train(settings, lightgbm.Dataset(features, target), num_boost_round=TREES)

    def score_new_rows() -> float:
        rows = generator.standard_normal((candidates, FEATURES), dtype=np.float32)
        return timeit.timeit(lambda: model.predict(rows, num_threads=1), number=1)

    print(json.dumps({"seconds": statistics.median(score_new_rows() for _ in range(101))}))


if __name__ == "__main__":
    main(int(sys.argv[1]))
