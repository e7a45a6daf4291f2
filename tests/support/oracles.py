"""Expected values, worked out from the mathematics alone."""

import numpy as np

CLASSIC_STEP = [0.184, 0.503424, 0.888664, 1.263571, 1.559988, 1.729654, 1.751490]


def step_response(seconds, duration, bounce):
    """A damped spring's answer to a unit step at time 0."""
    t = np.maximum(seconds, 0.0)
    omega, zeta = 2 * np.pi / duration, 1 - bounce
    if zeta == 1:
        return 1 - np.exp(-omega * t) * (1 + omega * t)
    a, b = omega * (-zeta + np.array([1, -1]) * np.sqrt(complex(zeta * zeta - 1)))
    return 1 - ((b * np.exp(a * t) - a * np.exp(b * t)) / (b - a)).real


def integrate_spring(goal, seconds, duration, bounce, step=1e-3):
    """Runge-Kutta steps of the spring equation from rest, for a goal given as a function."""
    omega, zeta = 2 * np.pi / duration, 1 - bounce

    def slope(t, state):
        return np.array(
            [state[1], -(omega**2) * (state[0] - goal(t)) - 2 * zeta * omega * state[1]]
        )

    times = np.arange(0, np.max(seconds) + 2 * step, step)
    states = [np.array([goal(0.0), 0.0])]
    for t in times[:-1]:
        y = states[-1]
        a = slope(t, y)
        b = slope(t + step / 2, y + step / 2 * a)
        c = slope(t + step / 2, y + step / 2 * b)
        states.append(y + step / 6 * (a + 2 * b + 2 * c + slope(t + step, y + step * c)))
    return np.interp(seconds, times, np.array(states)[:, 0])


def quadratic(p0, control, p1, t):
    t = np.asarray(t)[:, None]
    return (1 - t) ** 2 * p0 + 2 * t * (1 - t) * control + t**2 * p1


def cubic(p0, c0, c1, p1, t):
    t = np.asarray(t)[:, None]
    return (1 - t) ** 3 * p0 + 3 * t * (1 - t) ** 2 * c0 + 3 * t**2 * (1 - t) * c1 + t**3 * p1


def hermite(p0, m0, p1, m1, t):
    t = np.asarray(t)[:, None]
    return (
        (2 * t**3 - 3 * t**2 + 1) * p0
        + (t**3 - 2 * t**2 + t) * m0
        + (-2 * t**3 + 3 * t**2) * p1
        + (t**3 - t**2) * m1
    )


def centripetal(points, t):
    """Between the middle two of four points, by Barry and Goldman's pyramid."""
    knots = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1) ** 0.5))
    at = (knots[1] + np.asarray(t) * (knots[2] - knots[1]))[:, None]

    def mix(a, b, i, j):
        return a + (b - a) * (at - knots[i]) / (knots[j] - knots[i])

    first = [mix(points[i], points[i + 1], i, i + 1) for i in range(3)]
    return mix(mix(*first[:2], 0, 2), mix(*first[1:], 1, 3), 1, 2)


def rotation(axis, angle):
    x, y, z = np.array(axis) / np.linalg.norm(axis)
    k = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + np.sin(angle) * k + (1 - np.cos(angle)) * k @ k
