"""How the speed benchmark measures one call, and sets it beside its peers."""

import ctypes
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

Call = Callable[[], Any]
Record = dict[str, Any]
ENOUGH_SECONDS, LONG_SECONDS = 0.15, 1.0


class Cost(NamedTuple):
    seconds: float
    megabytes: int


def rounded(figure: float) -> float:
    return float(f"{figure:.4g}")


def resident_bytes(field: str) -> int:
    _, _, rest = Path("/proc/self/status").read_text().partition(f"{field}:")
    return int(rest.split()[0]) * 1024


def seconds(call: Call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def watched(call: Call) -> Cost:
    """One run, with the most memory that it added to the process."""
    ctypes.CDLL(None).malloc_trim(0)  # Freed memory that is used again would not be seen.
    Path("/proc/self/clear_refs").write_text("5")  # This resets the peak.
    before = resident_bytes("VmRSS")
    return Cost(seconds(call), max(0, resident_bytes("VmHWM") - before) // 10**6)


def cost(call: Call, compiles: bool = True) -> Cost:
    """The best of several runs. A long call that compiles nothing is run only once."""
    run = watched(call)
    times = [run.seconds]
    if compiles or run.seconds < LONG_SECONDS:
        run = watched(call)
        times.append(run.seconds)
        spent = run.seconds
        while spent < ENOUGH_SECONDS:
            times.append(seconds(call))
            spent += times[-1]
    return Cost(rounded(min(times)), run.megabytes)


def race(ours: Call, peers: dict[str, Call], turns: int = 1) -> Record:
    """Our best cost in so many turns, and that of the fastest peer if there is one."""
    own, others = [], []
    for _ in range(turns):
        own.append(cost(ours))
        others += [(cost(call, compiles=False), name) for name, call in peers.items()]
    record = min(own)._asdict()
    if others:
        best, name = min(others)
        record |= {"peer": name, "peer_seconds": best.seconds, "peer_megabytes": best.megabytes}
    return record
