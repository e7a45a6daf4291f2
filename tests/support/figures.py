"""Small characters whose shapes are known exactly, and what their colliders evaluate to."""

import bpy
import numpy as np
from rigs import rigify_enabled, skeleton
from scenery import assign, matrix

from motion_addon.blender.geometry.meshes import new_mesh
from motion_addon.blender.physics.capsule_objects import set_sizes, sizes_of
from motion_addon.blender.transaction import Transaction
from motion_addon.demo.sculpting import Lump, blended_surface

TROUSERS = {
    "Hips": Lump((0, 0, 1.15), (0, 0, 1.45), 0.2, 0.2),
    "Leg.L": Lump((0.25, 0, 0.85), (0.25, 0, 0.15), 0.12, 0.07),
    "Leg.R": Lump((-0.25, 0, 0.85), (-0.25, 0, 0.15), 0.12, 0.07),
}


def mesh_object(name, points, quads):
    obj = bpy.data.objects.new(name, new_mesh(name, points, np.full(len(quads), 4), quads.ravel()))
    bpy.context.scene.collection.objects.link(obj)
    return obj


def skinned(rig, lumps, name="Skin", cell=0.04):
    """A closed mesh round the lumps. Each is weighted to the bone whose name it has."""
    points, quads = blended_surface(list(lumps.values()), cell, cell / 10)
    obj = assign(mesh_object(name, points, quads), parent=rig)
    nearest = np.argmin([lump.distance(points) for lump in lumps.values()], axis=0)
    for index, bone in enumerate(lumps):
        obj.vertex_groups.new(name=bone).add(np.flatnonzero(nearest == index).tolist(), 1, "ADD")
    obj.modifiers.new("Armature", "ARMATURE").object = rig
    return obj


def figure(more_bones=None, aim=None):
    """A trunk on two legs, and its skin. `aim` turns every bone that way, as importers do."""
    bones = {
        name: (
            lump.start,
            np.add(lump.start, aim) if aim else lump.end,
            "Root" if name == "Hips" else "Hips",
        )
        for name, lump in TROUSERS.items()
    }
    rig = skeleton(bones | (more_bones or {}))
    return rig, skinned(rig, TROUSERS)


def resize(collider, **sizes):
    with Transaction() as tx:
        set_sizes(tx, collider, sizes_of(collider)._replace(**sizes))


def ends_of(collider):
    """Rows of a world position and a radius, the lower end first. The scale must be even."""
    world, (start, end, length) = matrix(collider), sizes_of(collider)
    scale = np.linalg.norm(world[:3, 0])
    rows = [
        (*(world @ (0, 0, side * length / 2, 1))[:3], scale * radius)
        for side, radius in ((-1, start), (1, end))
    ]
    return np.array(sorted(rows, key=lambda row: row[2]))


def distances(colliders, points):
    """From each point to the nearest collider, by brute force over many spheres."""
    spheres = np.vstack([np.linspace(*ends_of(collider), 60) for collider in colliders])
    return np.min([np.linalg.norm(points - s[:3], axis=-1) - s[3] for s in spheres], axis=0)


def rigify_human(metarig="armature_basic_human_metarig_add", cell=0.025):
    """A generated rig, and a skin round its deforming bones."""
    with rigify_enabled():
        getattr(bpy.ops.object, metarig)()
        meta = bpy.context.object
        bpy.ops.pose.rigify_generate()
        rig = meta.data.rigify_target_rig
    radii = {"spine.004": 0.05, "spine.005": 0.05, "spine.006": 0.1, "spine": 0.12, "thigh": 0.075}
    radii |= {"shin": 0.05, "foot": 0.04, "toe": 0.03, "upper_arm": 0.05, "forearm": 0.04}
    radii |= {"hand": 0.03, "shoulder": 0.04, "pelvis": 0.05, "breast": 0.05}
    lumps = {}
    for bone in (bone for bone in rig.data.bones if bone.use_deform):
        radius = next((r for word, r in radii.items() if bone.name[4:].startswith(word)), 0.011)
        lumps[bone.name] = Lump(
            np.array(bone.head_local), np.array(bone.tail_local), radius, radius
        )
    return rig, skinned(rig, lumps, cell=cell)
