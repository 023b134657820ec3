"""Trains tomotopy's LDA on one thread, and prints the seconds that training took.

usage: topics.py TASK.json OUT

The task holds the documents as lists of term ids, and the numbers of terms, topics and sweeps. OUT gets
P(term | topic) as little-endian float32, one row of topics for each term.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import tomotopy


def main(task_path: str, out: str) -> None:
    task = json.loads(Path(task_path).read_text())
    model = tomotopy.LDAModel(k=task["topics"], alpha=0.1, eta=0.01, seed=1)
    for document in task["documents"]:
        model.add_doc([str(term) for term in document])
    start = time.perf_counter()
    model.train(task["sweeps"], workers=1)
    seconds = time.perf_counter() - start

    probabilities = np.zeros((task["terms"], model.k), "<f4")
    by_topic = np.array([model.get_topic_word_dist(topic) for topic in range(model.k)])
    probabilities[[int(term) for term in model.used_vocabs]] = by_topic.T
    probabilities.tofile(out)
    print(json.dumps({"seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
