"""Levels to walk through. `metre` is the length of one in the scene's units."""

import math

import bpy
import numpy as np
from scenery import assign, empty

EYE = 1.6
BOX_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def mesh_object(name, points, faces, metre=1):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata((np.array(points) * metre).tolist(), [], faces)
    obj = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def box(xs, ys, zs, metre=1, name="Box"):
    return mesh_object(name, [(x, y, z) for x in xs for y in ys for z in zs], BOX_FACES, metre)


def floor(ys=(-100, 100), metre=1, z=0):
    points = [(-100, ys[0], z), (100, ys[0], z), (100, ys[1], z), (-100, ys[1], z)]
    return mesh_object("Floor", points, [(0, 1, 2, 3)], metre)


def ramp(degrees, start, length, metre=1):
    top = length * math.tan(math.radians(degrees))
    points = [
        (-50, start, 0),
        (50, start, 0),
        (50, start + length, top),
        (-50, start + length, top),
    ]
    return mesh_object("Ramp", points, [(0, 1, 2, 3)], metre)


def stairs(start, count, rise=0.18, tread=0.28, metre=1):
    """The last step is a long landing."""
    return [
        box((-2, 2), (start + index * tread, start + 60), (index * rise, (index + 1) * rise), metre)
        for index in range(count)
    ]


def instanced(obj, **properties):
    collection = bpy.data.collections.new("Kit")
    collection.objects.link(obj)
    bpy.context.scene.collection.objects.unlink(obj)
    return empty(
        "Instance", instance_type="COLLECTION", instance_collection=collection, **properties
    )


def camera(location=(0, 0, EYE), heading=0.0, metre=1, name="Eye"):
    """Level, and at heading 0 it looks along +Y."""
    obj = bpy.data.objects.new(name, bpy.data.cameras.new(name))
    bpy.context.scene.collection.objects.link(obj)
    location = np.array(location) * metre
    return assign(obj, location=location, rotation_euler=(math.pi / 2, 0, heading))
