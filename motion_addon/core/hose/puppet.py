"""A point that is steered with keys or dragged, live, and the record of that performance."""

from __future__ import annotations

import numpy as np

from ..geometry.polyline import interpolate
from ..geometry.vectors import UP, Array, cross, reject, unit

# Rightward, forward and upward.
WAYS = {
    "RIGHT": (1, 0, 0),
    "LEFT": (-1, 0, 0),
    "FORWARD": (0, 1, 0),
    "BACK": (0, -1, 0),
    "UP": (0, 0, 1),
    "DOWN": (0, 0, -1),
}


class Puppet:
    """The clock starts at the first move. `offset` is from where the point began."""

    def __init__(self, speed: float, first_frame: float, last_frame: float, fps: float) -> None:
        self._speed, self._first, self._last, self._fps = speed, first_frame, last_frame, fps
        self._held: set[str] = set()
        self._grip: Array | None = None
        self._dragged = np.zeros(3)
        self._rows: list[tuple[float, ...]] = []
        self.offset, self.frame, self.recording = np.zeros(3), first_frame, True

    @property
    def is_full(self) -> bool:
        return self.frame >= self._last

    @property
    def performance(self) -> Array:
        """Rows of a frame and the offset there, for each whole frame. Empty if nothing moved."""
        rows = np.reshape(self._rows, (-1, 4))
        if not rows[:, 1:].any():
            return rows[:0]
        frames = np.arange(np.floor(rows[0, 0]), min(np.ceil(rows[-1, 0]), self._last) + 1)
        return np.column_stack([frames, interpolate(frames, rows[:, 0], rows[:, 1:])])

    def steer(self, way: str, is_held: bool) -> None:
        (self._held.add if is_held else self._held.discard)(way)

    def grab(self, point: Array) -> None:
        self._grip = point

    def drag(self, point: Array) -> None:
        if self._grip is not None:
            self._dragged, self._grip = self._dragged + point - self._grip, point

    def release(self) -> None:
        self._grip = None

    def let_go_of_everything(self) -> None:
        self._held.clear()
        self.release()

    def toggle_recording(self) -> None:
        """Either way, the take begins anew."""
        self.recording, self._rows = not self.recording, []
        self.offset, self.frame = np.zeros(3), self._first

    def advance(self, seconds: float, view_right: Array) -> None:
        """Right is the view's, made level, so forward leads away over the ground."""
        right = unit(reject(view_right, UP), np.array([1.0, 0.0, 0.0]), shortest=1e-3)
        way = unit(sum((np.array(WAYS[name]) for name in self._held), np.zeros(3)))
        move = self._speed * seconds * way @ np.array([right, cross(UP, right), UP]) + self._dragged
        if self.recording and not self._rows and move.any():
            self._rows.append((self.frame, *self.offset.tolist()))
        self.offset, self._dragged = self.offset + move, np.zeros(3)
        if self._rows and not self.is_full:
            self._rows.append((self.frame + seconds * self._fps, *self.offset.tolist()))
            self.frame = min(self._rows[-1][0], self._last)
