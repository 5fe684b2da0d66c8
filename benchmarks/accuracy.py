"""Measure the combined model against LightGBM and the Explainable Boosting Machine.

    python benchmarks/accuracy.py DATA_FOLDER

It fits our model and LightGBM side by side on one thread, and writes results/accuracy.json.
The EBM takes hours, so its figures are read from DATA_FOLDER/peers.csv, if that exists
(columns table, peer, error, log_loss, fit_seconds), and from results/ebm.csv. So are CatBoost's.
Those of release 0.1 come from DATA_FOLDER/released.csv (table, log_loss, card_lines).
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scoring import BUSINESS, FLOORS, NOISY, RESULTS, score
from sklearn.dummy import DummyClassifier
from tables import first_fold, has_copies, tables
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from factor_granule import FactorGranuleClassifier, make_loans

SEEDS = (0, 1, 2, 3)  # Of the split. The headline figures are those of seed 0.


def ours() -> FactorGranuleClassifier:
    return FactorGranuleClassifier(n_jobs=1)


def ratios(mine: dict[str, float], theirs: Any) -> dict[str, float]:
    return {key: (mine[key] + floor) / (theirs[key] + floor) for key, floor in FLOORS.items()}


def size(model: FactorGranuleClassifier) -> dict[str, int]:
    terms = model.model_.terms
    pairs, factors = sum(len(term.axes) > 1 for term in terms), len(model.factors_)
    return {
        "terms": len(terms),
        "pairs": pairs,
        "factors": factors,
        "lines": len(model.scorecard()),
    }


def for_lightgbm(X: pd.DataFrame) -> pd.DataFrame:
    """Text as categories, under names that LightGBM accepts. This is not timed."""
    text = dict.fromkeys(X.select_dtypes(exclude=["number", "bool"]), "category")
    return X.astype(text).set_axis([f"x{at}" for at in range(X.shape[1])], axis=1)


def read_ebm(folder: Path) -> pd.DataFrame:
    """The EBM's figures by table and seed."""
    known = [pd.read_csv(RESULTS / "ebm.csv")]
    if (folder / "peers.csv").exists():
        known.append(pd.read_csv(folder / "peers.csv").query("peer == 'ebm'").assign(seed=0))
    return pd.concat(known).set_index(["table", "seed"])


def earlier_ratios(folder: Path, name: str, mine: dict[str, float]) -> dict[str, Any]:
    """Our figures on the first split ÷ those that the folder has of CatBoost and release 0.1."""
    found = {}
    if (path := folder / "peers.csv").exists():
        for _, row in pd.read_csv(path).query("peer == 'catboost' and table == @name").iterrows():
            found["CatBoost"] = ratios(mine, row)
    if (path := folder / "released.csv").exists():
        for _, row in pd.read_csv(path).query("table == @name").iterrows():
            loss = (mine["log_loss"] + FLOORS["log_loss"]) / (row["log_loss"] + FLOORS["log_loss"])
            found["0.1"] = {"log_loss": loss, "lines": mine["lines"] / row["card_lines"]}
    return found


def compare(X: pd.DataFrame, y: pd.Series, seed: int) -> tuple[dict[str, Any], pd.DataFrame]:
    """One split's figures, and both models' confidence and outcome on each test row."""
    split, model = first_fold(X, y, seed), ours()
    mine, my_rows = score(model, *split)
    peer = LGBMClassifier(n_jobs=1, verbose=-1)
    theirs, their_rows = score(peer, *first_fold(for_lightgbm(X), y, seed))
    row = {"ours": mine | size(model), "LightGBM": ratios(mine, theirs)}
    outcomes = pd.concat([my_rows.assign(model="ours"), their_rows.assign(model="LightGBM")])
    return row, outcomes.assign(weight=1 / len(my_rows))


def shuffled(X: pd.DataFrame, y: pd.Series, seed: int) -> dict[str, float]:
    """How a fit to shuffled labels compares with the class priors."""
    labels = pd.Series(np.random.default_rng(seed).permutation(y))
    split, model = first_fold(X, labels), ours()
    loss, priors = (score(it, *split)[0]["log_loss"] for it in (model, DummyClassifier()))
    card, extras = ours().set_params(max_lines=40).fit(split[0], split[2]), size(model)
    return {
        "log_loss": loss / priors,
        "extras": extras["pairs"] + extras["factors"],
        "card_lines": len(card.model_.lean.terms),
    }


def calibration(outcomes: pd.DataFrame) -> list[dict[str, Any]]:
    """Mean confidence and accuracy in bands of confidence, with every table weighted alike."""
    bands = np.digitize(outcomes["confidence"], [0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])
    rows = []
    for (model, _), band in outcomes.groupby(["model", bands]):
        means = np.average(band[["confidence", "is_right"]].astype(float), 0, band["weight"])
        rows.append({"model": model, "confidence": means[0], "accuracy": means[1]})
    return rows


def measure(folder: Path) -> dict[str, Any]:
    ours().fit(*make_loans(2000))  # Compiling is not timed.
    ebm, splits, nulls, outcomes = read_ebm(folder), [], [], []
    for name, X, y in tqdm(list(tables(folder)), unit="table"):
        for seed in SEEDS:
            row, found = compare(X, y, seed)
            if (name, seed) in ebm.index:
                row["EBM"] = ratios(row["ours"], ebm.loc[name, seed])
            row |= {} if seed else earlier_ratios(folder, name, row["ours"])
            facts = {"rows": len(X), "noisy": name in NOISY, "copies": has_copies(X)}
            facts["business"] = name in BUSINESS or (folder / f"business/{name}.csv.gz").exists()
            splits.append({"table": name, "seed": seed, **facts, **row})
            nulls.append(shuffled(X, y, seed))
            outcomes.append(found)
    null = pd.DataFrame(nulls)
    return {
        "shuffled": {
            "runs": len(null),
            "log loss over the priors'": null["log_loss"].mean(),
            "share with no pair or factor": (null["extras"] == 0).mean(),
            "share of cards with no line": (null["card_lines"] == 0).mean(),
        },
        "calibration": calibration(pd.concat(outcomes)),
        "splits": splits,
    }


def summary(splits: list[dict[str, Any]]) -> pd.DataFrame:
    """Geometric means of ours ÷ theirs, by peer and seed."""
    rows = [
        {"peer": peer + suffix, "seed": row["seed"], **row[peer]}
        for row in splits
        for peer in ("LightGBM", "EBM")
        for suffix in ["", ", noisy tables"][: 1 + row["noisy"]]
        if peer in row
    ]
    groups = pd.DataFrame(rows).groupby(["peer", "seed"])
    means = groups.agg(lambda values: np.exp(np.log(values).mean()))
    return means.assign(slowest=groups["fit_seconds"].max(), tables=groups.size())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder of *.csv.gz tables")
    parser.add_argument("--out", type=Path, default=RESULTS / "accuracy.json")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        results = measure(arguments.folder)
    short = json.loads(json.dumps(results), parse_float=lambda text: float(f"{float(text):.4g}"))
    arguments.out.write_text(json.dumps(short, separators=(",", ":")) + "\n")
    print(summary(results["splits"]).round(4), results["shuffled"], sep="\n")


if __name__ == "__main__":
    main()
