"""Measure hoses. The window tests use this too, so it needs only Blender."""

import math

import bpy
import numpy as np
from scenery import assign, empty, key


def lengths(points):
    return np.linalg.norm(np.diff(points, axis=-2), axis=-1)


def directions(points):
    return np.diff(points, axis=-2) / lengths(points)[..., None]


def degrees_between(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), np.sum(a * b, axis=-1)))


def skin_of(effect):
    return next(obj for obj in effect.created if obj.type == "MESH")


def moving(position, name="Target", frames=range(1, 50), interpolation="BEZIER"):
    return key(empty(name), "location", {f: position(f) for f in frames}, interpolation)


def along(points, count=25):
    """Points all along the links, by frame."""
    shares = np.linspace(0, 1, count)[:, None]
    dense = points[..., :-1, None, :] + shares * np.diff(points, axis=-2)[..., None, :]
    return dense.reshape(*points.shape[:-2], -1, 3)


def distance_to_line(points, line):
    starts, edges = line[:-1], np.diff(line, axis=0)
    away = points[..., None, :] - starts
    t = np.clip(np.sum(away * edges, axis=-1) / (np.sum(edges**2, axis=-1) + 1e-30), 0, 1)
    return np.linalg.norm(away - t[..., None] * edges, axis=-1).min(axis=-1)


def distance_to_box(points, centre, half):
    """Negative inside."""
    beyond = np.abs(points - centre) - half
    return np.linalg.norm(np.maximum(beyond, 0), axis=-1) + np.minimum(beyond.max(axis=-1), 0)


def catenary(span, rise, length):
    """From the origin, in the XZ plane."""
    low, high = 1e-6, 50.0
    for _ in range(100):
        u = (low + high) / 2
        low, high = (
            (low, u) if math.sinh(u) / u > math.sqrt(length**2 - rise**2) / span else (u, high)
        )
    a, x = span / (2 * u), np.linspace(0, span, 600)
    lowest = span / 2 - a * math.atanh(rise / length)
    return np.column_stack([x, 0 * x, a * (np.cosh((x - lowest) / a) - math.cosh(lowest / a))])


def poly_curve(points, **properties):
    curve = bpy.data.curves.new("Drawn", "CURVE")
    curve.dimensions = "3D"
    spline = curve.splines.new("POLY")
    spline.points.add(len(points) - 1)
    for point, position in zip(spline.points, points, strict=True):
        point.co = (*position, 1)
    obj = bpy.data.objects.new("Drawn", curve)
    bpy.context.scene.collection.objects.link(obj)
    return assign(obj, **properties)


def key_length(effect, lengths_by_frame, interpolation="BEZIER"):
    key(effect.owner.motion_effect.hose, "length", lengths_by_frame, interpolation)
    return effect


def knot_determinant(points):
    """3 for an overhand knot and 1 for none, from the crossings of one view of the closed line."""
    centre, far = points.mean(axis=0), 100 * np.ptp(points)
    outward = directions(np.array([[centre, points[-1]], [centre, points[0]]]))[:, 0]
    above = centre + np.array([0, 0, 3 * far])
    around = [points[-1] + far * outward[0], above, points[0] + far * outward[1]]
    view = np.linalg.qr(np.random.default_rng(1).normal(size=(3, 3)))[0]
    line = np.vstack([points, *around, points[0]]) @ view
    starts, edges = line[:-1], np.diff(line, axis=0)

    def cross(a, b):
        return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]

    apart, areas = starts - starts[:, None], cross(edges[:, None], edges) + 1e-300
    s, t = cross(apart, edges) / areas, cross(apart, edges[:, None]) / areas
    is_under = starts[:, None, 2] + s * edges[:, None, 2] < starts[:, 2] + t * edges[:, 2]
    i, j = np.nonzero((np.abs(s - 0.5) < 0.5 - 1e-9) & (np.abs(t - 0.5) < 0.5 - 1e-9) & is_under)
    order = np.argsort(i + s[i, j])
    unders, overs, count = (i + s[i, j])[order], (j + t[i, j])[order], len(i)
    colouring = np.zeros((count, count))
    for row, over in enumerate(np.searchsorted(unders, overs)):
        np.add.at(colouring[row], [over % count, row, (row + 1) % count], [2, -1, -1])
    return round(abs(np.linalg.det(colouring[1:, 1:]))) if count > 1 else 1


def nearest_approach(points, radius, other=None):
    """Of two lines, or of parts of one that are over four radii apart along it."""
    dense = along(points, 7)
    if other is not None:
        return distance_to_line(dense, other).min()
    places = np.append(0, lengths(points).cumsum())
    at, starts, edges = np.append(0, lengths(dense).cumsum()), points[:-1], np.diff(points, axis=0)
    away = dense[:, None] - starts
    t = np.clip(np.sum(away * edges, axis=-1) / (np.sum(edges**2, axis=-1) + 1e-30), 0, 1)
    is_far = places[:-1] - at[:, None] > max(4 * radius, 1.01 * lengths(points).max())
    return np.linalg.norm(away - t[..., None] * edges, axis=-1)[is_far].min(initial=np.inf)
