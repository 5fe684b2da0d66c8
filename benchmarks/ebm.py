"""Score the Explainable Boosting Machine on another split of the noisy tables.

    python benchmarks/ebm.py DATA_FOLDER

It needs `interpret-core` and takes about a quarter of an hour, so its figures are kept in
results/ebm.csv for accuracy.py to read.
"""

import argparse
from pathlib import Path

import pandas as pd
from interpret.glassbox import ExplainableBoostingClassifier
from scoring import NOISY, RESULTS, score
from tables import first_fold, tables

SEED = 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder of *.csv.gz tables")
    rows = []
    for name, X, y in tables(parser.parse_args().folder):
        if name in NOISY:
            figures, _ = score(ExplainableBoostingClassifier(n_jobs=1), *first_fold(X, y, SEED))
            rows.append({"table": name, "seed": SEED, **figures})
            print(rows[-1], flush=True)
    pd.DataFrame(rows).round(5).to_csv(RESULTS / "ebm.csv", index=False)


if __name__ == "__main__":
    main()
