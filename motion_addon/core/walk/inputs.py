"""A take's inputs: entries that each give the whole state of the keys from their time on."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ..errors import MotionError
from ..geometry.vectors import Array
from .controller import STEP, STEPS_PER_SECOND, Walker

Entry: TypeAlias = dict[str, Any]

_RANGES = {"time": (0, 1e6), "forward": (-1, 1), "right": (-1, 1), "yaw": (-1e6, 1e6)}
_RANGES["pitch"] = _RANGES["yaw"]
_SWITCHES = "run", "jump"
KEYS = ("time", "forward", "right", *_SWITCHES, "yaw", "pitch")


def checked_entries(name: str, entries: Sequence[Any]) -> tuple[Entry, ...]:
    result: list[Entry] = []
    for index, entry in enumerate(entries):
        if not isinstance(entry, Mapping):
            raise MotionError(
                f'{name}[{index}] must be a dict such as {{"forward": 1}}, not {entry!r}.'
            )
        result.append({key: _value(name, index, key, value) for key, value in entry.items()})
        if index and result[-1].get("time", 0) < result[-2].get("time", 0):
            raise MotionError(f"{name}[{index}] is earlier than the one before. Sort them by time.")
    return tuple(result)


def _value(name: str, index: int, key: Any, value: Any) -> Any:
    if key in _SWITCHES:
        if isinstance(value, numbers.Real | np.bool_) and value in (0, 1):
            return bool(value)
        raise MotionError(f'{name}[{index}]["{key}"] must be True or False, not {value!r}.')
    if key not in _RANGES:
        raise MotionError(f"{name}[{index}] has the unknown key {key!r}. Use {', '.join(KEYS)}.")
    low, high = _RANGES[key]
    if isinstance(value, float | numbers.Real) and value <= high and not value < low:
        return float(value)
    raise MotionError(
        f'{name}[{index}]["{key}"] must be a number from {low:,.0f} to {high:,.0f}, not {value!r}.'
    )


class InputPilot:
    """Steers by a list of entries."""

    is_done = False

    def __init__(self, entries: Sequence[Entry], heading: float, steps: int) -> None:
        self._heading = heading
        self._yaws = _angles(entries, "yaw", steps).tolist()
        self._pitches = _angles(entries, "pitch", steps).tolist()
        starts = _first_steps([entry.get("time", 0) for entry in entries]).tolist()
        self._changes = dict(zip(starts, entries, strict=True))
        self._jumps = {start for start, e in zip(starts, entries, strict=True) if e.get("jump")}
        self._held: Entry = {}

    def look(self, index: int) -> tuple[float, float]:
        return self._yaws[index], self._pitches[index]

    def intent(self, index: int, walker: Walker) -> tuple[tuple[float, float], bool]:
        held = self._held = self._changes.get(index, self._held)
        heading = self._heading + self._yaws[index]
        keys = held.get("forward", 0.0), held.get("right", 0.0)
        return walker.gait.wish(*keys, heading, run=held.get("run", False)), index in self._jumps


def _first_steps(times: Any) -> Array:
    return np.asarray(np.ceil(np.asarray(times, dtype=float) * STEPS_PER_SECOND - 1e-3), dtype=int)


def _angles(entries: Sequence[Entry], key: str, steps: int) -> Array:
    """At each step and at the end. Before the first entry that gives it, an angle is 0."""
    given = np.reshape([(e.get("time", 0), e[key]) for e in entries if key in e], (-1, 2))
    if not len(given):
        return np.zeros(steps + 1)
    indices = np.arange(steps + 1)
    values = np.interp(indices * STEP, given[:, 0], given[:, 1])
    return np.where(indices < _first_steps(given[0, 0]), 0.0, values)
