"""Objects as boxes in the world."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from . import quaternions
from .vectors import Array, dot


@dataclass(frozen=True)
class Boxes:
    origins: Array
    axes: Array
    """For each, its own X, Y and Z as rows of length 1."""
    centres: Array
    edges: Array
    """For each, the three vectors from its centre to a side, as rows."""

    def __len__(self) -> int:
        return len(self.origins)

    def __getitem__(self, which: Any) -> Boxes:
        return Boxes(*(getattr(self, field.name)[which] for field in fields(self)))

    @classmethod
    def joined(cls, parts: list[Boxes]) -> Boxes:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    @property
    def size(self) -> float:
        """The longest side of any."""
        return 2 * float(np.linalg.norm(self.edges, axis=2).max(initial=0.0))

    def reach(self, directions: Array) -> Array:
        """From the centre to the farthest corner, along one unit direction or one for each."""
        return np.asarray(np.abs(dot(self.edges, directions[..., None, :])).sum(axis=(-2, -1)))

    def lowest(self, up: Array) -> Array:
        return np.asarray(dot(self.centres, up)[:, 0] - self.reach(up))

    def turned(self, turns: Array) -> Boxes:
        """Each about its centre."""
        origins = self.centres + quaternions.rotate(turns, self.origins - self.centres)
        axes, edges = (quaternions.rotate(turns[:, None], rows) for rows in (self.axes, self.edges))
        return Boxes(origins, axes, self.centres, edges)

    def moved(self, shifts: Array) -> Boxes:
        return Boxes(self.origins + shifts, self.axes, self.centres + shifts, self.edges)

    def seen_from(self, origins: Array, axes: Array) -> Boxes:
        """In one frame or one for each, whose axes are rows."""

        def within(rows: Array) -> Array:
            return np.asarray(rows @ np.swapaxes(axes, -1, -2))

        return Boxes(
            within((self.origins - origins)[:, None])[:, 0],
            within(self.axes),
            within((self.centres - origins)[:, None])[:, 0],
            within(self.edges),
        )
