"""Fit a Parquet table that is three times the size of the workers' total memory limit.

    python benchmarks/out_of_core.py FOLDER [MODEL ...] [--limit MB] [--compare] [--shared]

The table is synthetic and sorted by class. It is written to FOLDER, where later runs find it, so
delete it when you are done. The folder needs room for about four copies of it.
With --compare, each model is also fitted in memory, which takes about twice the table's size.
The figures go to benchmarks/results/out_of_core.json, beside those of other models that were
measured with the same settings. It runs on Linux.
"""

import argparse
import json
import os
import time
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster
from sklearn.base import clone
from sklearn.metrics import log_loss

from factor_granule import FactorGranuleClassifier, GranuleClassifier, SweepClassifier

RESULTS = Path(__file__).parent / "results" / "out_of_core.json"
WORKERS, TIMES, COLUMNS, PARTITION_ROWS = 2, 3, 20, 100_000
MODELS = {
    "combined": FactorGranuleClassifier(),
    "sweep": SweepClassifier(),
    "granules": GranuleClassifier(),
    "granules_n32": GranuleClassifier(n=32),
}
# Python and its libraries take about half of so small a limit, so data must go to disk early.
SPILL_AT = {"target": 0.08, "spill": 0.85, "pause": 0.9}


def make_rows(rows: int, seed: int) -> pd.DataFrame:
    """Normal columns, and a noisy class that depends on a slope, a wave and a product."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, COLUMNS))
    score = X[:, :6].sum(axis=1) + np.sin(2 * X[:, 6]) + X[:, 7] * X[:, 8]
    return pd.DataFrame(X).add_prefix("x").assign(target=score + rng.logistic(size=rows) > 0)


def write_table(folder: Path, batches: int) -> None:
    """Write some batches of rows, one class to a file. The folder appears once it is whole."""
    draft = folder.with_suffix(".partial")
    draft.mkdir(parents=True, exist_ok=True)
    for batch in range(batches):
        for label, rows in make_rows(2 * PARTITION_ROWS, batch + 1).groupby("target"):
            path = draft / f"{label}-{batch:05}.parquet"
            rows.to_parquet(path, index=False, compression=None, use_dictionary=False)
    draft.rename(folder)


def split(table: Any) -> tuple[Any, Any]:
    return table.drop(columns="target"), table["target"]


def peak_megabytes() -> int:
    """The most memory that this process has held so far."""
    # A worker's ru_maxrss would start from its parent's.
    _, _, peak = Path("/proc/self/status").read_text().partition("VmHWM:")
    return int(peak.split()[0]) * 1024 // 10**6


def measure(estimator: Any, table: Any) -> dict[str, float]:
    """The seconds that a fit takes, and its quality on new rows."""
    start = time.perf_counter()
    model = clone(estimator).fit(*split(table))
    found = {"seconds": round(time.perf_counter() - start, 1)}
    X, y = split(make_rows(200_000, seed=0))
    found["error"] = round(1 - model.score(X, y), 6)
    if hasattr(model, "predict_proba"):
        found["log_loss"] = round(log_loss(y, model.predict_proba(X)), 6)
    return found


def on_cluster(estimator: Any, folder: Path, limit: int) -> dict[str, float]:
    """`measure` on fresh workers, with their peak memory and the number that were lost."""
    settings = {f"distributed.worker.memory.{name}": it for name, it in SPILL_AT.items()}
    with (
        dask.config.set(settings),
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=limit,
            host="127.0.0.1",
            dashboard_address=None,
            local_directory=folder.parent,
            env={"ARROW_DEFAULT_MEMORY_POOL": "system"},  # Arrow's own keeps what it has freed.
        ) as cluster,
        Client(cluster) as client,
    ):
        workers = set(client.nthreads())
        found = measure(estimator, dd.read_parquet(folder))
        return found | {
            "worker_peak_mb": max(client.run(peak_megabytes).values()),
            "workers_lost": len(workers - set(client.nthreads())),
            "client_peak_mb": peak_megabytes(),
        }


def record(setting: dict[str, Any], name: str, where: str, found: dict[str, float]) -> None:
    """Add one fit's figures to the saved ones, or replace those if their setting was another."""
    print(name, where, found, flush=True)
    saved = json.loads(RESULTS.read_bytes()) if RESULTS.exists() else {}
    models = saved.pop("models", {})
    models = models if saved == setting else {}
    models.setdefault(name, {})[where] = found
    RESULTS.write_text(json.dumps(setting | {"models": models}, indent=2) + "\n")


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="where the table and the workers' files go")
    parser.add_argument("models", nargs="*", help=f"some of {', '.join(MODELS)}; all by default")
    parser.add_argument("--limit", type=int, default=700, help="megabytes for each worker")
    parser.add_argument("--compare", action="store_true", help="also fit in memory")
    parser.add_argument("--shared", action="store_true", help="record that other jobs were running")
    options = parser.parse_args()
    if unknown := set(options.models) - set(MODELS):
        parser.error(f"There is no model {min(unknown)!r}; choose from {', '.join(MODELS)}.")
    return options


def main() -> None:
    options = read_options()
    chosen, limit = {it: MODELS[it] for it in options.models or MODELS}, options.limit * 10**6
    batches = -(-TIMES * WORKERS * limit // (2 * PARTITION_ROWS * COLUMNS * 8))
    rows = 2 * PARTITION_ROWS * batches
    if not (folder := options.folder / f"table-{rows}").exists():
        write_table(folder, batches)
    setting = {
        "rows": rows,
        "columns": COLUMNS,
        "parquet_mb": sum(path.stat().st_size for path in folder.iterdir()) // 10**6,
        "workers": WORKERS,
        "limit_mb_each": options.limit,
        "spill_at": SPILL_AT,
        "cores": os.cpu_count(),
        "machine_shared": options.shared,
        "dask": dask.__version__,
    }
    for name, estimator in chosen.items():
        # Compiling takes time and memory, so it is done here, where the workers will find it.
        clone(estimator).fit(*split(dd.from_pandas(make_rows(60_000, seed=0), npartitions=2)))
        record(setting, name, "cluster", on_cluster(estimator, folder, limit))
    if options.compare:
        table = pd.read_parquet(folder)
        for name, estimator in chosen.items():
            record(setting, name, "in_memory", measure(estimator, table))


if __name__ == "__main__":
    main()
