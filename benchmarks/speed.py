"""Time every public operation beside its fastest peer.

    python benchmarks/speed.py [GROUP ...] [--rows N]

Run it on a quiet Linux machine. The figures go to benchmarks/results/speed.json, where those of
the groups that were not named stay as they are. The page nbs/guides/22_speed.ipynb shows them.
"""

import argparse
import json
import time
from importlib.metadata import version
from pathlib import Path

import xgboost
from speed_cores import cores
from speed_models import SMALL, THREADS, arrays, classes, frames, wide
from speed_operations import models, searches, stages
from speed_starts import starts
from speed_truths import truths
from threadpoolctl import threadpool_limits

RESULTS = Path(__file__).parent / "results" / "speed.json"
GROUPS = {
    group.__name__: group
    for group in (arrays, frames, classes, wide, truths, cores, searches, models, stages, starts)
}
LIBRARIES = ["numba", "numpy", "pandas", "scikit-learn", "lightgbm"]


def run_group(name: str, large: int) -> dict:
    """The records of one group, with the circumstances of its run."""
    start, records = time.perf_counter(), []
    with threadpool_limits(1):
        for record in GROUPS[name](large):
            print(name, *record.values(), flush=True)
            records.append(record)
    return {
        "large": large,
        "cores": THREADS[-1],
        "versions": {it: version(it) for it in LIBRARIES} | {"xgboost": xgboost.__version__},
        "seconds": round(time.perf_counter() - start),
        "records": records,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; all by default")
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the largest tables")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"there is no group {unknown.pop()!r}; choose from {', '.join(GROUPS)}")
    if options.rows < 20 * SMALL:
        parser.error(f"--rows must be at least {20 * SMALL}")
    results = json.loads(RESULTS.read_text("utf-8")) if RESULTS.exists() else {}
    for name in options.groups or GROUPS:
        results[name] = run_group(name, options.rows)
        one_record_a_line = json.dumps(results).replace('{"model"', '\n{"model"')
        RESULTS.write_text(one_record_a_line.replace(" \n", "\n") + "\n", "utf-8")


if __name__ == "__main__":
    main()
