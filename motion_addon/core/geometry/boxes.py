"""Oriented bounding boxes of objects, in batches."""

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
    """(boxes, 3, 3): each object's X, Y and Z as unit rows."""
    centres: Array
    edges: Array
    """(boxes, 3, 3): the three half edges, from the centre to a side, as rows."""

    def __len__(self) -> int:
        return len(self.origins)

    def __getitem__(self, which: Any) -> Boxes:
        return Boxes(*(getattr(self, field.name)[which] for field in fields(self)))

    @classmethod
    def joined(cls, parts: list[Boxes]) -> Boxes:
        columns = ([getattr(part, field.name) for part in parts] for field in fields(cls))
        return cls(*map(np.concatenate, columns))

    @property
    def size(self) -> float:
        """The longest side of any box."""
        return 2 * float(np.linalg.norm(self.edges, axis=2).max(initial=0.0))

    def reach(self, directions: Array) -> Array:
        """From the centre to the farthest corner, along one unit direction or one for each."""
        return np.asarray(np.abs(dot(self.edges, directions[..., None, :])).sum(axis=(-2, -1)))

    def lowest(self, up: Array) -> Array:
        return np.asarray(dot(self.centres, up)[:, 0] - self.reach(up))

    def turned(self, turns: Array) -> Boxes:
        """Each box turned about its centre by a quaternion."""
        origins = self.centres + quaternions.rotate(turns, self.origins - self.centres)
        axes, edges = (quaternions.rotate(turns[:, None], rows) for rows in (self.axes, self.edges))
        return Boxes(origins, axes, self.centres, edges)

    def moved(self, shifts: Array) -> Boxes:
        return Boxes(self.origins + shifts, self.axes, self.centres + shifts, self.edges)

    def seen_from(self, origins: Array, axes: Array) -> Boxes:
        """The boxes in local coordinates: of one frame, or of one each. Its axes are rows."""

        def to_local(rows: Array) -> Array:
            return np.asarray(rows @ np.swapaxes(axes, -1, -2))

        return Boxes(
            to_local((self.origins - origins)[:, None])[:, 0],
            to_local(self.axes),
            to_local((self.centres - origins)[:, None])[:, 0],
            to_local(self.edges),
        )
