"""Measure two other makers of short models: optbinning's Scorecard and FasterRisk.

    python benchmarks/card_peers.py DATA_FOLDER

It writes results/card_peers.csv, which cards.py reads. Neither library installs on Python 3.15,
so this script does not import factor_granule. Run it in a Python 3.13 environment of its own:

    pip install optbinning 'numpy<2.3' tqdm requests && pip install --no-deps fasterrisk

FasterRisk pins versions that optbinning refuses. Of those it needs only the older NumPy.
"""

import argparse
from importlib.metadata import version
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from fasterrisk.fasterrisk import RiskScoreClassifier, RiskScoreOptimizer
from optbinning import BinningProcess, Scorecard
from scoring import RESULTS, TWO_CLASS, score
from sklearn.linear_model import LogisticRegression
from tables import first_fold, tables
from threadpoolctl import threadpool_limits
from tqdm import tqdm

MOST_ROWS = 8_000  # FasterRisk takes minutes on a longer table.


class OptimalBins:
    """optbinning's scorecard, with missing values scored by their own rate."""

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        X = X.dropna(axis=1, how="all")
        text = list(X.select_dtypes(exclude="number"))
        process = BinningProcess(list(X), categorical_variables=text)
        self.card = Scorecard(process, LogisticRegression(max_iter=1000))
        self.card.fit(self._plain(X), codes, metric_missing="empirical")
        self.lines = int((self.card.table("detailed")["Count"] > 0).sum())
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self.card.predict_proba(self._plain(X))

    def _plain(self, X: pd.DataFrame) -> pd.DataFrame:
        return X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), object))


class RiskScore:
    """FasterRisk with ten conditions, chosen from deciles, common levels and gaps."""

    lines = 10

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        numbers = X.select_dtypes("number")
        self.cuts = {name: it.quantile(np.arange(1, 10) / 10) for name, it in numbers.items()}
        self.levels = {name: X[name].value_counts().index[:20] for name in X.drop(columns=numbers)}
        conditions = pd.DataFrame(self._conditions(X))
        self.kept = (conditions.std() > 0) & ~conditions.T.duplicated()
        search = RiskScoreOptimizer(conditions.loc[:, self.kept].to_numpy(), 2 * codes - 1, k=10)
        search.optimize()
        self.score = RiskScoreClassifier(*(it[0] for it in search.get_models()))
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        second = self.score.predict_prob(self._conditions(X)[:, self.kept])
        return np.column_stack([1 - second, second])

    def _conditions(self, X: pd.DataFrame) -> np.ndarray:
        below = [X[name] <= cut for name, cuts in self.cuts.items() for cut in cuts]
        among = [X[name] == level for name, levels in self.levels.items() for level in levels]
        return np.column_stack([*below, *among, X.isna()]).astype(float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder of *.csv.gz tables")
    chosen = [it for it in tables(parser.parse_args().folder) if it[0] in TWO_CLASS]
    rows = []
    for name, X, y in tqdm(chosen, unit="table"):
        peers = {"optbinning": OptimalBins(), "fasterrisk": RiskScore()}
        for peer, model in list(peers.items())[: 1 + (len(X) <= MOST_ROWS)]:
            with threadpool_limits(1):
                figures = score(model, *first_fold(X, y))[0]
            facts = {"table": name, "peer": peer, "version": version(peer), "lines": model.lines}
            rows.append(facts | figures)
    pd.DataFrame(rows).to_csv(RESULTS / "card_peers.csv", index=False, float_format="%.5g")


if __name__ == "__main__":
    main()
