"""Measure cards against LightGBM, optbinning's Scorecard and FasterRisk.

    python benchmarks/cards.py DATA_FOLDER

It fits cards and LightGBM side by side on one thread, and writes results/cards.csv. The other two
peers' figures come from card_peers.py.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from accuracy import SEEDS, for_lightgbm, ratios
from lightgbm import LGBMClassifier
from scoring import RESULTS, TWO_CLASS, score
from tables import first_fold, tables
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from factor_granule import FactorGranuleClassifier, make_loans

BUDGETS = (10, 20, 40)


def printed_lines(model: FactorGranuleClassifier) -> int:
    """A card's lines, with one more for each feature in a factor's formula."""
    card = model.scorecard()
    return len(card) - 1 + sum(map(len, set(card["parts"])))


def compare(name: str, X: pd.DataFrame, y: pd.Series, seed: int) -> Iterator[dict[str, Any]]:
    """For each budget and peer, our figures ÷ theirs on one split."""
    known = pd.read_csv(RESULTS / "card_peers.csv").query("table == @name and @seed == 0")
    peers = {row["peer"]: row for _, row in known.iterrows()}
    lightgbm = LGBMClassifier(n_jobs=1, verbose=-1)
    peers["lightgbm"] = score(lightgbm, *first_fold(for_lightgbm(X), y, seed))[0]
    for budget in BUDGETS:
        model = FactorGranuleClassifier(max_lines=budget, n_jobs=1)
        mine = score(model, *first_fold(X, y, seed))[0]
        facts = {"table": name, "seed": seed, "budget": budget, "lines": printed_lines(model)}
        yield from (facts | {"peer": peer} | ratios(mine, it) for peer, it in peers.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder of *.csv.gz tables")
    chosen = [it for it in tables(parser.parse_args().folder) if it[0] in TWO_CLASS]
    FactorGranuleClassifier(max_lines=10).fit(*make_loans(2000))  # Compiling is not timed.
    with threadpool_limits(1):
        rows = [*compare(*it, seed) for it in tqdm(chosen, unit="table") for seed in SEEDS]
    results = pd.DataFrame(rows)
    results.to_csv(RESULTS / "cards.csv", index=False, float_format="%.4g")
    figures = results.groupby(["peer", "budget", "seed"])[["log_loss", "fit_seconds"]]
    print(figures.agg(lambda values: np.exp(np.log(values).mean())).unstack().round(3).to_string())


if __name__ == "__main__":
    main()
