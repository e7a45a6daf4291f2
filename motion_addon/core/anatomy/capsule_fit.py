"""Fit tapered capsules round points of a skin.

The method is Levenberg-Marquardt on the signed distance to the capsules' union, with asymmetric
least squares: a point that sticks out costs far more than one that lies inside. A capsule is a row
of eight numbers: its start, the radius there, its end, and the radius there.
"""

from __future__ import annotations

import numpy as np

from ..geometry.vectors import Array, norm, unit

_OUTSIDE_WEIGHT = 40.0
# These keep what no point holds, such as the end of an open tube, from growing.
_LENGTH_WEIGHT, _RADIUS_WEIGHT = 2e-4, 1e-3
_ITERATIONS = 24
_SETTLED = 2e-3
# The share of the points that ends up inside. The rest is such as the tip of a nose.
_COVERED = 0.99
# In units of the points' spread.
_MIN_RADIUS = 0.05
# A capsule that is shorter than this many radii becomes a sphere.
_SPHERE_LENGTH = 0.15


def fit_capsules(points: Array, others: Array, slack: float, count: int | None = None) -> Array:
    """(capsules, 8): one capsule round the points, or two side by side if the part is flat.

    `others` are points of the skin nearby. They may stick out, but should not be buried. Unless a
    `count` is given, there are two if that narrows the mean gap to the skin by more than `slack`.
    """
    centre = points.mean(axis=0)
    spread = max(float(np.sqrt((norm(points - centre) ** 2).mean())), 1e-9)
    points, others = (points - centre) / spread, (others - centre) / spread
    axes = np.linalg.eigh(points.T @ points)[1].T[::-1]

    def best(guesses: list[Array]) -> Array:
        fits = [_refine(guess, points, others) for guess in guesses]
        return _covering(min(fits, key=lambda fit: fit[0])[1], points)

    def gap(capsules: Array) -> float:
        return -spread * float(signed_distances(capsules, points).mean())

    capsules = best([_around(points, axis)[None] for axis in axes])
    if count == 2 or (count is None and gap(capsules) > slack):
        pair = best([_halves(points, *axes[[i, j]]) for i, j in ((0, 1), (1, 0), (0, 2))])
        if count == 2 or gap(capsules) - gap(pair) > slack:
            capsules = pair
    return np.asarray(capsules * spread + np.tile([*centre, 0.0], 2))


def signed_distances(capsules: Array, points: Array) -> Array:
    """From each point to the nearest of the capsules. It is negative inside."""
    return np.asarray(_nearest_spheres(capsules, points)[0].min(axis=0))


def _nearest_spheres(capsules: Array, points: Array) -> tuple[Array, Array, Array]:
    """By capsule and point: the distance, how far along the nearest sphere is, and the offset."""
    offsets = points - capsules[:, None, :3]
    axis = capsules[:, None, 4:7] - capsules[:, None, :3]
    length = np.maximum(norm(axis)[..., 0], 1e-9)
    radius, growth = capsules[:, 3:4], capsules[:, 7:] - capsules[:, 3:4]
    along = (offsets * axis).sum(axis=-1) / length
    aside = np.sqrt(np.maximum((offsets**2).sum(axis=-1) - along**2, 0.0))
    # The flank of a cone leans, so its normal meets the axis nearer to the thick end.
    sine = np.clip(growth / length, -1 + 1e-9, 1 - 1e-9)
    share = np.clip((along + aside * sine / np.sqrt(1 - sine**2)) / length, 0.0, 1.0)
    offsets = offsets - share[..., None] * axis
    return norm(offsets)[..., 0] - radius - share * growth, share, offsets


def _around(points: Array, axis: Array) -> Array:
    """A first guess along a unit axis."""
    centre = points.mean(axis=0)
    along = (points - centre) @ axis
    radius = max(norm(points - centre - along[:, None] * axis).mean(), _MIN_RADIUS)
    low, high = min(along.min() + radius, -0.1), max(along.max() - radius, 0.1)
    return np.array([*(centre + low * axis), radius, *(centre + high * axis), radius])


def _halves(points: Array, across: Array, along: Array) -> Array:
    ordered = points[np.argsort(points @ across)]
    return np.array([_around(half, along) for half in np.array_split(ordered, 2)])


def _linearised(capsules: Array, points: Array, others: Array) -> tuple[Array, Array]:
    """The weighted residuals, and their Jacobian."""
    distances, shares, offsets = _nearest_spheres(capsules, np.vstack([points, others]))
    nearest, rows = distances.argmin(axis=0), np.arange(distances.shape[1])
    distance, share = distances[nearest, rows], shares[nearest, rows][:, None]
    slope = -np.column_stack([unit(offsets[nearest, rows]), np.ones(len(rows))])
    jacobian = np.zeros((len(rows), len(capsules), 8))
    jacobian[rows, nearest] = np.hstack([(1 - share) * slope, share * slope])
    outside = np.where(rows < len(points), _OUTSIDE_WEIGHT, 0.0)
    weights = np.sqrt(np.where(distance > 0, outside, 1.0) / len(points))
    ends = np.hstack([np.eye(4), -np.eye(4)]) * np.sqrt(_LENGTH_WEIGHT)
    radii = np.eye(8)[3::4] * np.sqrt(_RADIUS_WEIGHT)
    sizes = np.kron(np.eye(len(capsules)), np.vstack([ends, radii]))
    return (
        np.concatenate([weights * distance, sizes @ capsules.ravel()]),
        np.vstack([weights[:, None] * jacobian.reshape(len(rows), -1), sizes]),
    )


def _refine(capsules: Array, points: Array, others: Array) -> tuple[float, Array]:
    """The cost and the capsules at the nearest minimum."""
    residuals, jacobian = _linearised(capsules, points, others)
    cost, damping = float(residuals @ residuals), 0.01
    for _ in range(_ITERATIONS):
        matrix = jacobian.T @ jacobian + damping * np.eye(capsules.size)
        trial = capsules - np.linalg.solve(matrix, jacobian.T @ residuals).reshape(-1, 8)
        trial[:, 3::4] = np.maximum(trial[:, 3::4], _MIN_RADIUS)
        new_residuals, new_jacobian = _linearised(trial, points, others)
        gain = cost - float(new_residuals @ new_residuals)
        if gain <= 0:
            damping *= 6
            continue
        capsules, residuals, jacobian = trial, new_residuals, new_jacobian
        cost, damping = cost - gain, damping / 3
        if gain < _SETTLED * cost:
            break
    return cost, capsules


def _covering(capsules: Array, points: Array) -> Array:
    capsules = np.array([_simplified(capsule) for capsule in capsules])
    excess = np.quantile(signed_distances(capsules, points), _COVERED)
    capsules[:, 3::4] = np.maximum(capsules[:, 3::4] + excess, _MIN_RADIUS)
    return capsules


def _simplified(capsule: Array) -> Array:
    """A sphere in place of a capsule that is hardly more than its larger end."""
    small, large = sorted(capsule.reshape(2, 4), key=lambda end: end[3])
    reach = np.linalg.norm(large[:3] - small[:3]) + small[3] - large[3]
    return np.tile(large, 2) if reach < _SPHERE_LENGTH * large[3] else capsule
