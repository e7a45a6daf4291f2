"""A curve as it is being drawn: click for a point, and drag for its tangent."""

from __future__ import annotations

import numpy as np

from .. import bezier
from ..geometry.vectors import Array, norm


class Pen:
    def __init__(self) -> None:
        self.points: list[Array] = []
        self.handles: list[Array | None] = []
        """For each point, the offset of its leading handle, if that was dragged."""
        self.cyclic = False
        self.is_down = False
        self._hovering: Array | None = None

    def press(self, point: Array) -> None:
        """A second click on the last point adds none, and lets its tangent be dragged again."""
        if not self.points or norm(point - self.points[-1]) > 1e-6:
            self.points.append(point)
            self.handles.append(None)
        self.is_down, self._hovering = True, None

    def drag(self, point: Array) -> None:
        if self.is_down:
            self.handles[-1] = point - self.points[-1]

    def release(self) -> None:
        self.is_down = False

    def hover(self, point: Array) -> None:
        self._hovering = None if self.is_down else point

    def take_back(self) -> None:
        """Remove the last point, if there is one."""
        del self.points[-1:], self.handles[-1:]
        self.is_down = False

    @property
    def is_closed(self) -> bool:
        return self.cyclic and len(self.points) > 2

    def tangents(self) -> Array:
        """Hermite tangents. Where none was dragged, the curve runs smoothly."""
        return _tangents(self.points, self.handles, cyclic=self.is_closed)

    def preview(self, steps: int = 24) -> Array:
        """Points along the curve, as it would be with one more under the mouse."""
        points, handles = self.points, self.handles
        if self._hovering is not None and points and norm(self._hovering - points[-1]) > 1e-6:
            points, handles = [*points, self._hovering], [*handles, None]
        if len(points) < 2:
            return np.empty((0, 3))
        cyclic = self.cyclic and len(points) > 2
        spline = bezier.smooth(points, cyclic=cyclic)
        if any(handle is not None for handle in handles):
            spline = bezier.hermite(
                points, _tangents(points, handles, cyclic=cyclic), cyclic=cyclic
            )
        return spline.position(np.linspace(0.0, 1.0, steps * len(points) + 1))


def _tangents(points: list[Array], handles: list[Array | None], *, cyclic: bool) -> Array:
    smooth = bezier.smooth(points, cyclic=cyclic)
    automatic = (smooth.right - smooth.left) / 2
    pairs = zip(handles, automatic, strict=True)
    return np.array([3 * (default if dragged is None else dragged) for dragged, default in pairs])
