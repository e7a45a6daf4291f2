"""Springs that chase a moving goal: the damped harmonic oscillator, and a game-style recurrence.

The oscillator x'' + 2ζω·x' + ω²·x = ω²·goal is solved in closed form. On each cubic piece of the
goal, x is a cubic (the particular solution) plus a free oscillation, which the 2x2 state-transition
matrix Φ(t) advances. Values are (frames, channels), and the channels are independent.

A spring starts at rest on its goal. In a loop of length T it starts in the periodic state s, which
solves (I - Φ(T))·s = the end state of a start from rest. States are measured from the goal, so the
goal may end somewhere else than it began.

Rao, "Mechanical Vibrations", covers the free and the forced response.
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
    """A damped harmonic oscillator, whose undamped period is `duration` seconds."""

    duration: float
    bounce: float

    @property
    def omega(self) -> float:
        """The undamped angular frequency, per second."""
        return 2 * np.pi / self.duration

    @property
    def zeta(self) -> float:
        """The damping ratio."""
        return 1 - self.bounce

    def as_damped(self) -> DampedSpring:
        return self

    def corners(self, goal: Track, fps: float, *, loop: bool = False) -> Array:
        """The frames at which the response is not smooth."""
        return np.empty(0)

    def advance(self, displacement: Array, velocity: Array, seconds: float) -> tuple[Array, Array]:
        """Advance the displacement from a still goal, and the velocity per second."""
        a, b, c, d = self._transition(np.array(seconds), self.omega)
        return a * displacement + b * velocity, c * displacement + d * velocity

    def follow(self, goal: Track, fps: float, *, loop: bool = False) -> MotionFunction:
        """The exact response: on each cubic piece, a cubic plus a free oscillation."""
        # Time is in frames here.
        omega = 2 * np.pi / (self.duration * fps)
        widths = np.diff(goal.frames)
        particular = self._particular_cubics(goal, omega)
        end_position, end_velocity = _cubic_at(particular, widths)
        a, b, c, d = self._transition(widths, omega)
        # The state of the free oscillation at the start of each piece.
        free_positions, free_velocities = np.empty((2, *end_position.shape))
        position = goal.controls[0, 0]
        velocity = np.zeros_like(goal.last)
        for i in range(len(widths)):
            x = free_positions[i] = position - particular[i, 0]
            v = free_velocities[i] = velocity - particular[i, 1]
            position = end_position[i] + a[i] * x + b[i] * v
            velocity = end_velocity[i] + c[i] * x + d[i] * v
        if loop:
            elapsed = goal.frames - goal.frames[0]
            transition = np.reshape(self._transition(elapsed, omega), (2, 2, -1))
            start = _periodic_start(transition[..., -1], np.stack([position - goal.last, velocity]))
            free_positions += transition[0, :, :-1].T @ start
            free_velocities += transition[1, :, :-1].T @ start

        def response(frames: Array) -> Array:
            piece = np.minimum(index_before(goal.frames, frames), len(widths) - 1)
            elapsed = np.maximum(frames - goal.frames[piece], 0.0)
            from_x, from_v, _, _ = self._transition(elapsed, omega)
            free = (
                from_x[:, None] * free_positions[piece] + from_v[:, None] * free_velocities[piece]
            )
            return np.asarray(_cubic_at(particular[piece], elapsed)[0] + free)

        return response

    def _particular_cubics(self, goal: Track, omega: float) -> Array:
        """(pieces, 4, channels): the particular solution, in powers of the frames elapsed."""
        start = goal.controls[:, :1]
        scales = np.diff(goal.frames)[:, None, None] ** np.arange(4)[:, None]
        x = _TO_POWERS @ (goal.controls - start) / scales
        lag = 2 * self.zeta / omega
        inertia = omega**-2
        x[:, 2] -= 3 * lag * x[:, 3]
        x[:, 1] -= 2 * lag * x[:, 2] + 6 * inertia * x[:, 3]
        x[:, 0] += start[:, 0] - lag * x[:, 1] - 2 * inertia * x[:, 2]
        return np.asarray(x)

    def _transition(self, t: Array, omega: float) -> tuple[Array, Array, Array, Array]:
        """The entries of Φ(t), row by row. It advances a free (displacement, velocity)."""
        zeta = self.zeta
        rate = omega * np.sqrt(abs(1 - zeta * zeta))
        if zeta <= 1 or rate == 0:
            decay = np.exp(-zeta * omega * t)
            cos, sin = decay * np.cos(rate * t), decay * t * np.sinc(rate * t / np.pi)
        else:
            # Overdamped: cosh and sinh times the decay, in a form that cannot overflow.
            slow = np.exp((rate - zeta * omega) * t)
            fading = np.expm1(-2 * rate * t)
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
        """The continuous spring with the same poles: the same frequency and decay."""
        poles = np.roots([1, self.damping * (self.k / self.mass - 1) - 1, self.damping])
        rates = np.log(poles.astype(complex)) * TICKS_PER_SECOND
        omega = max(float(np.sqrt(np.abs(rates).prod())), 1e-3)
        return DampedSpring(2 * np.pi / omega, 1 + float(rates.real.sum()) / (2 * omega))

    def corners(self, goal: Track, fps: float, *, loop: bool = False) -> Array:
        tick = fps / TICKS_PER_SECOND
        start, end = goal.frames[[0, -1]]
        if loop:
            # A loop takes a whole number of ticks.
            return np.asarray(np.linspace(start, end, max(round((end - start) / tick), 1) + 1))
        return np.asarray(start + tick * np.arange(int(np.ceil((end - start) / tick)) + 1))

    def follow(self, goal: Track, fps: float, *, loop: bool = False) -> MotionFunction:
        ticks = self.corners(goal, fps, loop=loop)
        # A tick that falls on a stepped key must see the new value, whatever the rounding.
        goals = goal(ticks + 1e-9)
        positions, velocity = self._run(goals, np.zeros((2, len(goal.last))))
        if loop:
            free, free_velocity = self._run(np.zeros((len(ticks), 2)), np.eye(2))
            end = np.stack([positions[-1] - goals[-1], velocity])
            positions += free @ _periodic_start(np.stack([free[-1], free_velocity]), end)
        return lambda frames: np.column_stack([np.interp(frames, ticks, x) for x in positions.T])

    def _run(self, goals: Array, start: Array) -> tuple[Array, Array]:
        """Every position and the last velocity, from the first displacement and velocity."""
        positions, velocity = goals + start[0], start[1]
        for i in range(1, len(goals)):
            acceleration = self.k * (positions[i - 1] - goals[i]) / self.mass
            velocity = self.damping * (velocity - acceleration)
            positions[i] = positions[i - 1] + velocity
        return positions, velocity


def _periodic_start(transition: Array, end: Array) -> Array:
    """`transition` is Φ for one cycle, and `end` is the state that a start from rest leads to."""
    if abs(np.linalg.det(np.eye(2) - transition)) < 1e-9:
        raise MotionError(
            "This spring never loses its swing and rings in time with the loop, so it would grow "
            "without end. Lower the bounce."
        )
    return np.asarray(np.linalg.solve(np.eye(2) - transition, end))


def _cubic_at(x: Array, t: Array) -> tuple[Array, Array]:
    """The value and the derivative of cubics whose coefficients are `x`."""
    t = t[:, None]
    return (
        x[:, 0] + t * (x[:, 1] + t * (x[:, 2] + t * x[:, 3])),
        x[:, 1] + t * (2 * x[:, 2] + 3 * t * x[:, 3]),
    )
