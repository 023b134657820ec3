"""Fits LIBSVM, through scikit-learn, to the problem on standard input and prints its predictions as JSON."""

import json
import sys

from sklearn.svm import SVR  # type: ignore[import-untyped]


def main() -> None:
    problem = json.load(sys.stdin)
    model = SVR(kernel="sigmoid", gamma=0.01, coef0=0.0, C=problem["cost"], epsilon=0.1, tol=1e-6)
    model.fit(problem["examples"], problem["labels"])
    json.dump(model.predict(problem["queries"]).tolist(), sys.stdout)


if __name__ == "__main__":
    main()
