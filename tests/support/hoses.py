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
