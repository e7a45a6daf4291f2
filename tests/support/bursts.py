"""Read the particles that a burst shows."""

import bpy
import numpy as np
from scenery import go, matrix

OUTPUTS = ["OBJECTS", "SINGLE"]


def instances(swarm):
    shown = bpy.context.evaluated_depsgraph_get().object_instances
    found = [
        np.array(i.matrix_world) for i in shown if i.is_instance and i.parent.original == swarm
    ]
    return np.reshape(found, (-1, 4, 4))


def alive(effect, frame):
    """The matrices of all that is not tiny, from left to right."""
    go(frame)
    objects = [obj for obj in effect.created if obj.type == "MESH"]
    is_single = effect.settings.output == "SINGLE"
    matrices = instances(objects[0]) if is_single else np.array([matrix(obj) for obj in objects])
    matrices = matrices[np.linalg.norm(matrices[:, :3, 0], axis=1) > 1e-4]
    return matrices[np.argsort(matrices[:, 0, 3])]
