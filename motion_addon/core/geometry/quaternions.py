"""Unit quaternions as (w, x, y, z) on the last axis."""

from __future__ import annotations

import numpy as np

from .vectors import Array, cross, dot, norm, perpendicular, unit

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])


def multiply(a: Array, b: Array) -> Array:
    """As pairs of complex numbers (Cayley-Dickson), which takes the fewest array operations."""
    p, q = (np.ascontiguousarray(values, dtype=float).view(complex) for values in (a, b))
    p0, p1, q0, q1 = p[..., 0], p[..., 1], q[..., 0], q[..., 1]
    first = p0 * q0 - p1 * q1.conj()
    product = np.empty((*first.shape, 2), dtype=complex)
    product[..., 0], product[..., 1] = first, p0 * q1 + p1 * q0.conj()
    return product.view(float)


def accumulate(q: Array) -> Array:
    """The running product along the first axis: q0, q0 q1, q0 q1 q2, …"""
    if len(q) < 2:
        return q
    # A parallel prefix scan, so that the work is a few large products and not many small ones.
    result = q.copy()
    result[1::2] = accumulate(multiply(q[:-1:2], q[1::2]))
    result[2::2] = multiply(result[1:-1:2], q[2::2])
    return result


def inverse(q: Array) -> Array:
    return np.asarray(q * [1.0, -1.0, -1.0, -1.0])


def rotate(q: Array, vectors: Array) -> Array:
    twice = 2 * cross(q[..., 1:], vectors)
    return np.asarray(vectors + q[..., :1] * twice + cross(q[..., 1:], twice))


def nearest_sign(q: Array, near: Array) -> Array:
    """q or -q, which are the same rotation: whichever is closer to `near`."""
    return np.where(dot(q, near) < 0, -q, q)


def continuous(q: Array) -> Array:
    """The same rotations along the first axis, with no change of sign between neighbours."""
    flips = np.where(dot(q[1:], q[:-1]) < 0, -1.0, 1.0)
    return np.concatenate([q[:1], q[1:] * np.cumprod(flips, axis=0)])


def from_vector(vectors: Array) -> Array:
    """From a rotation vector, which is axis times angle: the exponential map."""
    angle = norm(vectors)
    return np.concatenate([np.cos(angle / 2), vectors * np.sinc(angle / (2 * np.pi)) / 2], axis=-1)


def from_euler(angles: Array) -> Array:
    """From XYZ Euler angles. The result is continuous through whole turns."""
    x, y, z = (from_vector(angles * axis) for axis in np.eye(3))
    return multiply(z, multiply(y, x))


def to_vector(q: Array) -> Array:
    """Axis times angle, the short way round."""
    q = nearest_sign(q, IDENTITY)
    return np.asarray(unit(q[..., 1:]) * 2 * np.arctan2(norm(q[..., 1:]), q[..., :1]))


def turn_between(start: Array, end: Array, half_turn_axis: Array) -> Array:
    """Axis times angle of the shortest turn between unit vectors."""
    axis = cross(start, end)
    angle = np.arctan2(norm(axis), dot(start, end))
    return np.asarray(unit(axis, half_turn_axis, shortest=1e-9) * angle)


def between(start: Array, end: Array) -> Array:
    """The shortest rotation between unit vectors."""
    middle = unit(start + end, shortest=1e-7)
    opposed = ~middle.any(axis=-1)
    if opposed.any():
        middle[opposed] = perpendicular(np.broadcast_to(start, middle.shape)[opposed])
    return np.concatenate([dot(start, middle), cross(start, middle)], axis=-1)


def to_matrix(q: Array) -> Array:
    return np.swapaxes(rotate(q[..., None, :], np.eye(3)), -1, -2)


def from_matrix(m: Array) -> Array:
    """Shepperd's method ("Quaternion from Rotation Matrix", 1978)."""
    # Each row of the symmetric matrix 4 q q^T is a multiple of q. The longest is the most accurate.
    trace = np.trace(m, axis1=-2, axis2=-1)
    skew = m - np.swapaxes(m, -1, -2)
    rows = np.empty((*m.shape[:-2], 4, 4))
    rows[..., 0, 0] = 1 + trace
    rows[..., 0, 1:] = rows[..., 1:, 0] = skew[..., [2, 0, 1], [1, 2, 0]]
    rows[..., 1:, 1:] = m + np.swapaxes(m, -1, -2) + (1 - trace)[..., None, None] * np.eye(3)
    best = np.argmax(np.diagonal(rows, axis1=-2, axis2=-1), axis=-1)
    return unit(np.take_along_axis(rows, best[..., None, None], axis=-2)[..., 0, :])
