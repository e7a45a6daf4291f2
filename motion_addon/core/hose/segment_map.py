"""Which segment of a re-divided chain takes the place of which.

A place along a chain is its fraction of the whole length, so it does not depend on the number of
segments. The first segment always maps to the first, and the last to the last.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

_ROUNDING = 1e-6


@dataclass(frozen=True)
class SegmentMap:
    old_count: int
    new_count: int

    def counterpart(self, old: int) -> int:
        """The new segment that succeeds an old one. Several may fold into the same."""
        return _matching(old, self.old_count, self.new_count)

    def origin(self, new: int) -> int:
        """The old segment that was where a new one is."""
        return _matching(new, self.new_count, self.old_count)

    def predecessors(self) -> list[list[int]]:
        """For each new segment, the old ones that it succeeds, starting with the nearest."""
        found: list[list[int]] = [[] for _ in range(self.new_count)]
        for old in range(self.old_count):
            found[self.counterpart(old)].append(old)
        for new, olds in enumerate(found):
            origin = self.origin(new)
            olds.sort(key=lambda old: abs(old - origin))
        return found

    def position(self, old: int, fraction: float) -> float:
        """Where a point at a fraction of an old segment is, in new segments from the root."""
        return (old + fraction) * self.new_count / self.old_count

    def containing(self, old: int, fraction: float) -> int:
        """The new segment that holds this point. At a joint, the one nearer to the counterpart."""
        position = self.position(old, fraction)
        first = math.ceil(position - _ROUNDING) - 1
        last = math.floor(position + _ROUNDING)
        return min(max(self.counterpart(old), first), last)

    def nearest_start(self, old: int) -> int:
        """The new segment that starts nearest to where an old one started."""
        return min(round(self.position(old, 0.0)), self.new_count - 1)


def _matching(index: int, count: int, other_count: int) -> int:
    """The segment of the other chain that holds this one's middle, except at the ends."""
    if index == 0:
        return 0
    if index == count - 1:
        return other_count - 1
    return (2 * index + 1) * other_count // (2 * count)
