"""Measure pieces as solids."""

import numpy as np
from scenery import evaluated, vertices


def triangles_of(obj):
    return np.array([t.vertices for t in evaluated(obj).to_mesh().loop_triangles])


def volume(obj):
    points = vertices(obj).astype(float)
    a, b, c = (points - points.mean(axis=0))[triangles_of(obj).T]
    return abs(np.sum(a * np.cross(b, c)) / 6)


def is_closed(obj):
    """Whether each edge is run through both ways, taking coincident vertices as one."""
    _, same = np.unique(vertices(obj), axis=0, return_inverse=True)
    faces = [same.ravel()[list(face.vertices)] for face in evaluated(obj).data.polygons]
    edges = [edge for face in faces for edge in zip(face, np.roll(face, 1), strict=True)]
    return sorted(edges) == sorted(edge[::-1] for edge in edges)


def shards_of(effect):
    return [obj for obj in effect.created if obj.type == "MESH"]
