"""Times a call that may return before its work is done."""

import statistics
import time
from collections.abc import Callable
from typing import Any

ROUND_SECONDS = 0.005
MAX_RUNS_A_ROUND = 50
SLOW_SECONDS = 0.02


def seconds_each(run: Callable[[], Any], wait: Callable[[Any], Any] = id, runs: int = 1) -> float:
    """Runs back to back, and waits for the last result."""
    start = time.perf_counter()
    for _ in range(runs - 1):
        run()
    wait(run())
    return (time.perf_counter() - start) / runs


def median_ms(run: Callable[[], Any], wait: Callable[[Any], Any]) -> float:
    """Of a call that has run before."""
    estimate = seconds_each(run, wait)
    runs = min(max(round(ROUND_SECONDS / estimate), 2), MAX_RUNS_A_ROUND)
    rounds = 3 if estimate > SLOW_SECONDS else 7
    return 1e3 * statistics.median(seconds_each(run, wait, runs) for _ in range(rounds))
