"""Staggering: the order in which objects start to move, and the delay between them.

An object's rank is its place in that order, from 0.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..geometry.vectors import Array, norm

# Places closer than this fraction of their extent count as equal, so rounding never reorders a row.
_TIE_TOLERANCE = 1e-5


def natural_key(name: str) -> list[Any]:
    """Sorts "Card.2" before "Card.10"."""
    parts = re.split(r"([0-9]+)", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def ranks_by_name(names: Sequence[str]) -> Array:
    return np.argsort(sorted(range(len(names)), key=lambda index: natural_key(names[index])))


def ranks_at_random(count: int, seed: int) -> Array:
    return _ranks(np.random.RandomState(seed).random_sample(count))


def ranks_along(positions: Array, axis: int) -> Array:
    return _ranks(_merge_ties(positions[:, axis], positions))


def ranks_outward(positions: Array) -> Array:
    return _ranks(_merge_ties(norm(positions - positions.mean(axis=0))[:, 0], positions))


def within_total(count: int, duration: float, total: float) -> tuple[float, float]:
    """The duration and the delay with which the last one ends after `total`."""
    if count < 2 or total <= duration:
        return total, 0.0
    return duration, (total - duration) / (count - 1)


def _ranks(values: Array) -> Array:
    return np.argsort(np.argsort(values, kind="stable"))


def _merge_ties(values: Array, positions: Array) -> Array:
    """Whole numbers in the order of the values, equal for values that nearly are."""
    order = np.argsort(values)
    is_step = np.diff(values[order]) > _TIE_TOLERANCE * np.ptp(positions, axis=0).max()
    return np.asarray(np.append(0, np.cumsum(is_step))[np.argsort(order)])
