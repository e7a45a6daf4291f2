"""What the modes of a hose have in common: a line of joints that is stepped along with its pins."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple

from ..geometry.vectors import Array
from ..jobs import Job


class Part(NamedTuple):
    """One hose of a body."""

    joints: slice
    pins: slice
    held: tuple[int, ...]
    link: float
    is_reeled: bool = False
    """Whether a winch folds its first links away."""


class Body(ABC):
    """A line of joints in world space. `pins` are always the positions for the joints in `held`."""

    joints: Array
    """Of shape (links + 1, 3)."""
    held: tuple[int, ...]
    """The indices of the pinned joints."""
    link: float
    """The length of one link."""

    @abstractmethod
    def start(self, pins: Array, frame: float, shape: Array | None) -> Job[None]:
        """Come to rest at these pins, from a drawn line if there is one."""

    @abstractmethod
    def resume(self, joints: Array, axes: Array) -> None:
        """Continue from a pose. `axes` has each link's X and Z axes."""

    @abstractmethod
    def step(self, pins: Array, frames: tuple[float, float], seconds: float) -> None:
        """Advance by `seconds`, from the first of `frames` to the second."""

    def drag(self, pins: Array, frame: float) -> None:
        """Follow the pins while no time passes."""
        self.step(pins, (frame, frame), 0.0)

    def carry(self, offset: Array) -> None:
        """Translate the whole state, so that the move causes no motion of its own."""
        self.joints = self.joints + offset

    def parts(self) -> list[Part]:
        """Hoses that are solved together are one body, with their joints and pins in a row."""
        return [Part(slice(0, len(self.joints)), slice(None), self.held, self.link)]

    def foresee(self, pins: Array, frames: Array, seconds: float) -> None:  # noqa: B027
        """Prepare for steps through these pins, of shape (steps, pins, 3)."""

    def fit_cycle(self, pins: Array) -> None:  # noqa: B027
        """Prepare for a loop whose pins, of shape (steps, pins, 3), will repeat."""

    def is_blocked(self, frame: float) -> bool:
        """Whether it passes through an obstacle."""
        return False

    def pinches(self) -> list[dict[int, set[int]]]:
        """For each part, as `Pinches.frames`."""
        return [{}]

    def sides(self) -> Array | None:
        """Each link's X axis, or None if the body leaves the roll to `bone_pose`."""
        return None
