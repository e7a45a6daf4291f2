"""Timing and reporting."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias

import bpy

Case: TypeAlias = Callable[[], Callable[[], object]]
"""Sets a scene up, and returns the work to time."""

ROUNDS = 3


class Ratio(NamedTuple):
    label: str
    value: float
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        line = f"  {self.label:<58}{self.value:8.2f}"
        if self.at_least is not None:
            return f"{line}   target >= {self.at_least:g}: {_verdict(self.value >= self.at_least)}"
        if self.at_most is not None:
            return f"{line}   target <= {self.at_most:g}: {_verdict(self.value <= self.at_most)}"
        return line


def median_seconds(title: str, cases: Mapping[str, Case]) -> dict[str, float]:
    """Times the cases in turn, each in a new file, so that other load affects them equally."""

    def in_a_new_file(name: str) -> Callable[[], object]:
        bpy.ops.wm.read_homefile(use_empty=True)
        return cases[name]()

    return _medians(title, list(cases), in_a_new_file)


def median_seconds_of(title: str, work: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    """The same for work in the open file, where a scene takes too long to build each time."""
    return _medians(title, list(work), work.__getitem__)


def _medians(
    title: str, names: list[str], prepare: Callable[[str], Callable[[], object]]
) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in names}
    for _ in range(ROUNDS):
        for name in names:
            work = prepare(name)
            start = time.perf_counter()
            work()
            times[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(values) for name, values in times.items()}
    print(f"\n{title}")
    for name, seconds in medians.items():
        print(f"  {name:<58}{seconds:8.2f} s")
    return medians


def memory_gb(name: str) -> float:
    """This process's memory on Linux: "VmRSS" is what it uses now, and "VmHWM" is its peak."""
    status = Path("/proc/self/status").read_text()
    return int(status.split(f"{name}:")[1].split()[0]) * 1024 / 1e9


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"
