"""What the speed benchmark's large jobs gain from all cores, and what the machine allows."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from speed_clock import Call, Record, rounded, seconds
from speed_models import MODELS, THREADS, our_model, prediction_method
from speed_tables import Shape, make_table

from factor_granule.engine.threads import in_threads, spans

LEAST_TURNS, ENOUGH_SECONDS = 4, 2.0


def by_turns(on_one: Call, on_all: Call) -> Record:
    """The best time of each. They take turns, so that a slow spell of the machine hits both."""
    turns: list[tuple[float, float]] = []
    while len(turns) < LEAST_TURNS or np.sum(turns) < ENOUGH_SECONDS:
        turns.append((seconds(on_one), seconds(on_all)))
    one, every = map(rounded, np.min(turns, axis=0))
    return {"threads": THREADS[-1], "seconds": every, "on_one": one}


def yardsticks(shape: Shape) -> Iterator[Record]:
    """Two jobs that share out perfectly: one waits on memory, and one on the processor."""
    X, _ = make_table(shape)
    works = {"greatest value": lambda it: X[it].max(), "cosines": lambda it: np.cos(X[it, 0])}
    for job, work in works.items():
        calls = (partial(in_threads, work, spans(len(X), len(X) // 20), it) for it in THREADS)
        yield {"model": "numpy", "job": job, **shape._asdict()} | by_turns(*calls)


def gains(shape: Shape, names: tuple[str, ...]) -> Iterator[Record]:
    X, y = make_table(shape)
    for name in names:
        models = [our_model(name, threads) for threads in THREADS]
        for job, arguments in {"fit": (X, y), prediction_method(name): (X,)}.items():
            calls = (partial(getattr(model, job), *arguments) for model in models)
            yield {"model": name, "job": job, **shape._asdict()} | by_turns(*calls)


def cores(large: int) -> Iterator[Record]:
    if len(THREADS) > 1:
        yield from yardsticks(Shape("array", large))
        for form in ("array", "float frame", "mixed frame"):
            yield from gains(Shape(form, large), MODELS)
        yield from gains(Shape("array", large, classes=26), MODELS[1:])
