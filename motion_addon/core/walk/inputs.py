"""A take's inputs: entries that each give the whole state of the keys from their time on."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ..errors import MotionError
from ..geometry.vectors import Array
from .controller import STEP, STEPS_PER_SECOND, ControllerParams, Walker, WishVelocity
from .take import Command

Entry: TypeAlias = dict[str, Any]

_RANGES = {
    "time": (0, 1e6),
    "forward": (-1, 1),
    "right": (-1, 1),
    "yaw": (-1e6, 1e6),
    "pitch": (-1e6, 1e6),
}
_SWITCHES = "run", "jump"
KEYS = ("time", "forward", "right", *_SWITCHES, "yaw", "pitch")


def checked_entries(name: str, entries: Sequence[Any]) -> tuple[Entry, ...]:
    result: list[Entry] = []
    for index, entry in enumerate(entries):
        if not isinstance(entry, Mapping):
            raise MotionError(
                f'{name}[{index}] must be a dict such as {{"forward": 1}}, not {entry!r}.'
            )
        result.append(
            {key: _checked_value(name, index, key, value) for key, value in entry.items()}
        )
        if index and result[-1].get("time", 0) < result[-2].get("time", 0):
            raise MotionError(f"{name}[{index}] is earlier than the one before. Sort them by time.")
    return tuple(result)


def _checked_value(name: str, index: int, key: Any, value: Any) -> Any:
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
        self._jumps = {
            start for start, entry in zip(starts, entries, strict=True) if entry.get("jump")
        }
        self._held: Entry = {}

    def look(self, index: int) -> tuple[float, float]:
        return self._yaws[index], self._pitches[index]

    def command(self, index: int, walker: Walker) -> Command:
        self._held = self._changes.get(index, self._held)
        wish = wish_of(self._held, walker.params, self._heading + self._yaws[index] + walker.turned)
        return Command(wish, jump=index in self._jumps)


def wish_of(entry: Entry, params: ControllerParams, heading: float) -> WishVelocity:
    forward, right = entry.get("forward", 0.0), entry.get("right", 0.0)
    return params.wish_velocity(forward, right, heading, run=entry.get("run", False))


def _first_steps(times: Any) -> Array:
    """The first step at or after each time. A time that was rounded up keeps its step."""
    return np.asarray(np.ceil(np.asarray(times, dtype=float) * STEPS_PER_SECOND - 1e-3), dtype=int)


def _angles(entries: Sequence[Entry], key: str, steps: int) -> Array:
    """The yaw or pitch at each step and at the end. It is 0 before the first entry that has it."""
    given = [(entry.get("time", 0), entry[key]) for entry in entries if key in entry]
    if not given:
        return np.zeros(steps + 1)
    times, angles = np.transpose(given)
    indices = np.arange(steps + 1)
    values = np.interp(indices * STEP, times, angles)
    return np.where(indices < _first_steps(times[0]), 0.0, values)
