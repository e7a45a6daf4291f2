"""A point that is steered with keys or dragged, live, and the record of that performance."""

from __future__ import annotations

import numpy as np

from ..geometry.polyline import interpolate
from ..geometry.vectors import UP, Array, cross, reject, unit

# The components are rightward, forward and upward.
_DIRECTIONS = {
    "RIGHT": (1, 0, 0),
    "LEFT": (-1, 0, 0),
    "FORWARD": (0, 1, 0),
    "BACK": (0, -1, 0),
    "UP": (0, 0, 1),
    "DOWN": (0, 0, -1),
}


class Puppet:
    """The recording starts at the first move. `offset` is measured from where the point began."""

    def __init__(self, speed: float, first_frame: float, last_frame: float, fps: float) -> None:
        self._speed = speed
        self._first_frame = first_frame
        self._last_frame = last_frame
        self._fps = fps
        self._held_directions: set[str] = set()
        self._drag_point: Array | None = None
        self._dragged = np.zeros(3)
        self._rows: list[tuple[float, ...]] = []
        """The frame and the offset at each recorded moment."""
        self.offset = np.zeros(3)
        self.frame = first_frame
        self.recording = True

    @property
    def is_full(self) -> bool:
        return self.frame >= self._last_frame

    @property
    def performance(self) -> Array:
        """Rows of a frame and the offset there, for each whole frame. Empty if nothing moved."""
        rows = np.reshape(self._rows, (-1, 4))
        times, offsets = rows[:, 0], rows[:, 1:]
        if not offsets.any():
            return rows[:0]
        frames = np.arange(np.floor(times[0]), min(np.ceil(times[-1]), self._last_frame) + 1)
        return np.column_stack([frames, interpolate(frames, times, offsets)])

    def steer(self, direction: str, is_held: bool) -> None:
        if is_held:
            self._held_directions.add(direction)
        else:
            self._held_directions.discard(direction)

    def grab(self, point: Array) -> None:
        self._drag_point = point

    def drag(self, point: Array) -> None:
        if self._drag_point is not None:
            self._dragged = self._dragged + point - self._drag_point
            self._drag_point = point

    def release(self) -> None:
        self._drag_point = None

    def toggle_recording(self) -> None:
        """Switch between recording and rehearsing. Both discard the take and start again."""
        self.recording = not self.recording
        self.restart()

    def restart(self) -> None:
        self._rows = []
        self.offset = np.zeros(3)
        self.frame = self._first_frame

    def advance(self, seconds: float, view_right: Array) -> None:
        """Rightward is the view's right made level, so forward leads away over the ground."""
        right = unit(reject(view_right, UP), np.array([1.0, 0.0, 0.0]), shortest=1e-3)
        direction = unit(
            sum((np.array(_DIRECTIONS[name]) for name in self._held_directions), np.zeros(3))
        )
        axes = np.array([right, cross(UP, right), UP])
        move = self._speed * seconds * direction @ axes + self._dragged
        if self.recording and not self._rows and move.any():
            self._rows.append((self.frame, *self.offset.tolist()))
        self.offset = self.offset + move
        self._dragged = np.zeros(3)
        if self._rows and not self.is_full:
            frame = self.frame + seconds * self._fps
            self._rows.append((frame, *self.offset.tolist()))
            self.frame = min(frame, self._last_frame)
