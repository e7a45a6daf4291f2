"""What the modes of a hose have in common: a line of joints that is stepped along with its pins."""

from __future__ import annotations

from abc import ABC, abstractmethod

from ..geometry.vectors import Array
from ..jobs import Job


class Body(ABC):
    """In world space. Pins are the positions of the joints in `held`."""

    joints: Array
    held: tuple[int, ...]
    link: float

    @abstractmethod
    def start(self, pins: Array, frame: float, shape: Array | None) -> Job[None]:
        """Come to rest at these pins, from a drawn line if there is one."""

    @abstractmethod
    def resume(self, joints: Array, axes: Array) -> None:
        """Go on from a pose. `axes` has each link's X and Z."""

    @abstractmethod
    def step(self, pins: Array, frames: tuple[float, float], seconds: float) -> None: ...

    def drag(self, pins: Array, frame: float) -> None:
        """Follow the pins while no time passes."""
        self.step(pins, (frame, frame), 0.0)

    def carry(self, offset: Array) -> None:
        """Move as a whole, without noticing."""
        self.joints = self.joints + offset

    def fit_cycle(self, pins: Array) -> None:  # noqa: B027
        """Prepare for pins, by step, that will repeat."""

    def is_blocked(self, frame: float) -> bool:
        """Whether it passes through an obstacle."""
        return False

    def sides(self) -> Array | None:
        """Each link's X, if the body has its own idea of that."""
        return None
