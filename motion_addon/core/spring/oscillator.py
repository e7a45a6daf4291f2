"""Springs that chase a moving goal.

Each starts at rest on the goal or, for a loop, in the one state that it also ends in. That state is
measured from the goal, so the goal may travel.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..animation.fitting import MotionFunction
from ..animation.track import Track
from ..errors import MotionError
from ..geometry.vectors import Array, index_before

TICKS_PER_SECOND = 60

# Bezier controls to the coefficients of 1, u, u² and u³.
_TO_POWERS = np.array([[1, 0, 0, 0], [-3, 3, 0, 0], [3, -6, 3, 0], [-1, 3, -3, 1]], dtype=float)


@dataclass(frozen=True)
class DampedSpring:
    """x'' = -w²(x - goal) - 2zw·x', with w = 2π/duration and z = 1 - bounce."""

    duration: float
    bounce: float

    def as_damped(self) -> DampedSpring:
        return self

    def corners(self, goal: Track, fps: float, *, loop: bool = False) -> Array:
        """The frames at which the response is not smooth."""
        return np.empty(0)

    def advance(self, gap: Array, speed: Array, seconds: float) -> tuple[Array, Array]:
        """The gap to a goal that stands still, and the speed per second, some time later."""
        a, b, c, d = self._swing(np.array(seconds), 2 * np.pi / self.duration)
        return a * gap + b * speed, c * gap + d * speed

    def follow(self, goal: Track, fps: float, *, loop: bool = False) -> MotionFunction:
        """The exact response: on each cubic piece, a cubic plus a free swing."""
        omega = 2 * np.pi / (self.duration * fps)
        widths = np.diff(goal.frames)
        steady = self._steady_cubics(goal, omega)
        end_position, end_velocity = _cubic_at(steady, widths)
        a, b, c, d = self._swing(widths, omega)
        gaps, speeds = np.empty((2, *end_position.shape))
        position, velocity = goal.controls[0, 0], np.zeros_like(goal.last)
        for i in range(len(widths)):
            gap = gaps[i] = position - steady[i, 0]
            speed = speeds[i] = velocity - steady[i, 1]
            position = end_position[i] + a[i] * gap + b[i] * speed
            velocity = end_velocity[i] + c[i] * gap + d[i] * speed
        if loop:
            carry = np.reshape(self._swing(goal.frames - goal.frames[0], omega), (2, 2, -1))
            start = _periodic_start(carry[..., -1], np.stack([position - goal.last, velocity]))
            gaps += carry[0, :, :-1].T @ start
            speeds += carry[1, :, :-1].T @ start

        def response(frames: Array) -> Array:
            piece = np.minimum(index_before(goal.frames, frames), len(widths) - 1)
            elapsed = np.maximum(frames - goal.frames[piece], 0.0)
            of_gap, of_speed, _, _ = self._swing(elapsed, omega)
            swing = of_gap[:, None] * gaps[piece] + of_speed[:, None] * speeds[piece]
            return np.asarray(_cubic_at(steady[piece], elapsed)[0] + swing)

        return response

    def _steady_cubics(self, goal: Track, omega: float) -> Array:
        """For each piece, the one cubic in elapsed frames that solves the equation."""
        start = goal.controls[:, :1]
        scales = np.diff(goal.frames)[:, None, None] ** np.arange(4)[:, None]
        x = _TO_POWERS @ (goal.controls - start) / scales
        lag, inertia = 2 * (1 - self.bounce) / omega, omega**-2
        x[:, 2] -= 3 * lag * x[:, 3]
        x[:, 1] -= 2 * lag * x[:, 2] + 6 * inertia * x[:, 3]
        x[:, 0] += start[:, 0] - lag * x[:, 1] - 2 * inertia * x[:, 2]
        return np.asarray(x)

    def _swing(self, t: Array, omega: float) -> tuple[Array, Array, Array, Array]:
        """The matrix that carries a free (gap, speed) forward by `t`."""
        zeta = 1 - self.bounce
        rate = omega * np.sqrt(abs(1 - zeta * zeta))
        if zeta <= 1 or rate == 0:
            decay = np.exp(-zeta * omega * t)
            cos, sin = decay * np.cos(rate * t), decay * t * np.sinc(rate * t / np.pi)
        else:
            slow, fading = np.exp((rate - zeta * omega) * t), np.expm1(-2 * rate * t)
            cos, sin = slow * (1 + fading / 2), -slow * fading / (2 * rate)
        return cos + zeta * omega * sin, sin, -omega * omega * sin, cos - zeta * omega * sin


@dataclass(frozen=True)
class ClassicSpring:
    """The game-code recurrence v = d·(v - k·(x - rest)/m), x += v, at 60 ticks a second."""

    k: float
    damping: float
    mass: float

    def __post_init__(self) -> None:
        limit = 2 * (1 + self.damping) / self.damping
        if self.k / self.mass >= limit:
            raise MotionError(
                f"This spring would diverge: with damping {self.damping:g}, keep k / mass "
                f"below {limit:.4g}. It is {self.k / self.mass:.4g}."
            )

    def as_damped(self) -> DampedSpring:
        """The spring that rings and fades as this one does."""
        poles = np.roots([1, self.damping * (self.k / self.mass - 1) - 1, self.damping])
        rates = np.log(poles.astype(complex)) * TICKS_PER_SECOND
        omega = max(float(np.sqrt(np.abs(rates).prod())), 1e-3)
        return DampedSpring(2 * np.pi / omega, 1 + float(rates.real.sum()) / (2 * omega))

    def corners(self, goal: Track, fps: float, *, loop: bool = False) -> Array:
        tick, (start, end) = fps / TICKS_PER_SECOND, goal.frames[[0, -1]]
        if loop:
            # A loop takes a whole number of ticks.
            return np.asarray(np.linspace(start, end, max(round((end - start) / tick), 1) + 1))
        return np.asarray(start + tick * np.arange(int(np.ceil((end - start) / tick)) + 1))

    def follow(self, goal: Track, fps: float, *, loop: bool = False) -> MotionFunction:
        ticks = self.corners(goal, fps, loop=loop)
        # A tick that falls on a stepped key must see the new value, whatever the rounding.
        rests = goal(ticks + 1e-9)
        positions, velocity = self._run(rests, np.zeros((2, len(goal.last))))
        if loop:
            free, free_velocity = self._run(np.zeros((len(ticks), 2)), np.eye(2))
            end = np.stack([positions[-1] - rests[-1], velocity])
            positions += free @ _periodic_start(np.stack([free[-1], free_velocity]), end)
        return lambda frames: np.column_stack([np.interp(frames, ticks, x) for x in positions.T])

    def _run(self, rests: Array, start: Array) -> tuple[Array, Array]:
        """Every position and the last velocity, from a first gap and velocity."""
        positions, velocity = rests + start[0], start[1]
        for i in range(1, len(rests)):
            pull = self.k * (positions[i - 1] - rests[i]) / self.mass
            velocity = self.damping * (velocity - pull)
            positions[i] = positions[i - 1] + velocity
        return positions, velocity


def _periodic_start(carry: Array, end: Array) -> Array:
    """`carry` takes a free (gap, speed) round one cycle, and `end` is where one from rest ends."""
    if abs(np.linalg.det(np.eye(2) - carry)) < 1e-9:
        raise MotionError(
            "This spring never loses its swing and rings in time with the loop, so it would grow "
            "without end. Lower the bounce."
        )
    return np.asarray(np.linalg.solve(np.eye(2) - carry, end))


def _cubic_at(x: Array, t: Array) -> tuple[Array, Array]:
    t = t[:, None]
    return (
        x[:, 0] + t * (x[:, 1] + t * (x[:, 2] + t * x[:, 3])),
        x[:, 1] + t * (2 * x[:, 2] + 3 * t * x[:, 3]),
    )
