"""Measure what each stage of the combined fit earns, by turning it off.

    python benchmarks/stages.py DATA_FOLDER

It writes results/stages.json, which nbs/combined/25_settings.ipynb shows.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scoring import FLOORS, RESULTS, score
from speed_tables import Shape, make_table
from speed_truths import tables as truths
from tables import first_fold, has_copies, tables
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from factor_granule import FactorGranuleClassifier, make_loans
from factor_granule.combined.plan import Plan
from factor_granule.combined.settings import Settings

Split = tuple[Any, Any, Any, Any]
LONG = 1_000_000
# The settings that turn each stage off.
STAGES: dict[str, dict[str, Any]] = {
    "the search for twins": {"twin_share": 2.0},
    "blurring": {"bandwidth": 1e-6, "pair_bandwidth": 1e-6},
    "the wall step": {"wall_preference": 0.0, "wall_certainty": 1e30},
    "greed": {"greed": 1e-9},
    "falling regularization": {"warm_up": 1000},
    "label smoothing": {"label_smoothing": 0.0},
    "the active set": {"settled": 0.0},
    "shrinking before a trial": {"restart": 1.0},
    "all factors": {"most_factors": 0},
    "swept factors": {"sweeps": 0.0},
    "curvature factors": {"curvature_bar": 1e30},
    "all pairs": {"pair_scores": 0},
    "later rounds of pairs": {"pair_rounds": 1},
    "hessians in a pair's granules": {"hessian_share": 0.0},
    "lines": {"sharp_loss": 0.0},
    "shedding": {"length_price": 0.0, "noise_allowance": 0.0},
    "backfitting after shedding": {"backfits": 0},
}
LONG_STAGES: dict[str, dict[str, Any]] = {
    "refining": {"shard_cycles": 0, "weak_bar": 1e30},
    "weak pairs": {"weak_bar": 1e30},
    "shedding": STAGES["shedding"],
}


class Altered(FactorGranuleClassifier):
    """The combined model with other `settings`."""

    settings = Settings()

    def _plan(self, *arguments: Any) -> Plan:
        return replace(super()._plan(*arguments), settings=self.settings)


def short_splits(folder: Path) -> Iterator[list[Split]]:
    """Some splits of each table. A small one is noisier, and gets more."""
    for _, X, y in tables(folder):
        if not has_copies(X):
            yield [first_fold(X, y, seed) for seed in range(1, 4 if len(X) > 3000 else 11)]


def long_splits() -> Iterator[list[Split]]:
    rows = LONG + LONG // 5
    for *_, X, y in (*truths(rows), make_table(Shape("array", rows))):
        yield [(X[:LONG], X[LONG:], y[:LONG], y[LONG:])]


def log_figures(splits: list[Split], changes: dict[str, Any]) -> np.ndarray:
    """The mean logarithms of the log loss, the time and the size of the model."""
    model, found = Altered(n_jobs=1), []
    model.settings = Settings(**changes)
    for split in splits:
        figures = score(model, *split)[0]
        size = 1 + model.model_.lean.packed_scores.size
        found.append([figures["log_loss"] + FLOORS["log_loss"], figures["fit_seconds"], size])
    return np.log(found).mean(axis=0)


def measure(all_splits: Iterator[list[Split]], stages: dict[str, Any]) -> dict[str, Any]:
    """For each stage, the geometric means over tables of the figures without it ÷ with it."""
    logs = []
    for splits in tqdm(all_splits, unit="table"):
        usual = log_figures(splits, {})
        logs.append([log_figures(splits, changes) - usual for changes in stages.values()])
    ratios = np.exp(np.mean(logs, axis=0)).round(4).tolist()
    names = ["log loss", "time", "size"]
    return {it: dict(zip(names, own, strict=True)) for it, own in zip(stages, ratios, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder of *.csv.gz tables")
    folder = parser.parse_args().folder
    Altered().fit(*make_loans(60_000))  # Compiling is not timed.
    with threadpool_limits(1):
        short, long = measure(short_splits(folder), STAGES), measure(long_splits(), LONG_STAGES)
    (RESULTS / "stages.json").write_text(
        json.dumps({"short": short, "long": long}, indent=1) + "\n"
    )


if __name__ == "__main__":
    main()
