"""A rig has one hierarchy in every export, and a game skeleton has only what deforms."""

import bpy
import numpy as np
from clips import comes_back, dented, gltf_of, hierarchy, imported, skinned
from numpy.testing import assert_allclose
from rigs import ends, rigify_enabled, skeleton, tailed
from scenery import assign, cube, key

from motion_addon import api

STRETCH = {1: (1, 1, 1), 10: (0.8, 1.5, 0.8)}


def bent_limb():
    rig, bones = tailed(3, {1: 0, 9: 1})
    rig.data.bones["Tail.1"].inherit_scale = "NONE"
    rig.pose.bones["Tail.1"].rotation_quaternion = 0.92, 0.38, 0, 0
    return rig, skinned(rig, bones)


def test_a_limb_that_stretches_keeps_its_hierarchy_and_its_shape(file):
    rig, _ = bent_limb()
    cube(scale=(0.1,) * 3, parent=rig, parent_type="BONE", parent_bone="Tail.1")
    api.export_clip(still := file.with_name("Still.glb"))
    key(rig.pose.bones["Tail.0"], "scale", STRETCH)
    api.export_clip(stretched := file.with_name("Stretched.glb"))
    assert hierarchy(still) == hierarchy(stretched)
    assert hierarchy(still).items() >= {"Tail.1": "Tail.0", "Cube": "Tail.1"}.items()
    assert comes_back(file).notes == []


def test_a_spring_that_stretches_comes_back_whole(file):
    rig, bones = tailed(3, {1: 0, 5: 1})
    skinned(rig, bones)
    api.add_spring(rig, bones=bones, stretch=1, gravity=1)
    assert comes_back(file).notes == []


def test_a_game_skeleton_keeps_its_joints_in_place_and_says_what_stretch_it_loses(tmp_path):
    rig, skin = bent_limb()
    key(rig.pose.bones["Tail.0"], "scale", STRETCH)
    names, skin_name = ["Tail.0", "Tail.1", "Tail.2"], skin.name
    wanted = ends(rig, names, [1, 10])[:, :, 0]
    (note,) = api.export_clip(file := tmp_path / "Shot.glb", deform_only=True).notes
    assert skin_name in note and "units off" in note
    imported(file, [])
    assert bpy.data.objects["Rig"].pose.bones.keys() == ["Root", *names]
    assert_allclose(ends(bpy.data.objects["Rig"], names, [1, 10])[:, :, 0], wanted, atol=1e-4)


def test_flat_deform_bones_take_the_hierarchy_of_the_controls_that_they_copy(file):
    limb = {"Arm": ((0, 0, 1), (0, 0.5, 1)), "Hand": ((0, 0.5, 1), (0, 1, 1))}
    controls = {
        "Arm Control": (*limb["Arm"], "Root"),
        "Hand Control": (*limb["Hand"], "Arm Control"),
    }
    rig = skeleton(controls | {name: (*points, "Root") for name, points in limb.items()})
    for name in ("Root", *controls):
        rig.data.bones[name].use_deform = False
    for name in limb:
        copy = rig.pose.bones[name].constraints.new("COPY_TRANSFORMS")
        assign(copy, target=rig, subtarget=f"{name} Control")
    key(rig.pose.bones["Arm Control"], "rotation_quaternion", {1: (1, 0, 0, 0), 9: (1, 1, 0, 0)})
    skinned(rig, list(limb))
    dented(cube(scale=(0.1,) * 3, parent=rig, parent_type="BONE", parent_bone="Hand Control"))
    assert comes_back(file, deform_only=True).notes == []
    parents = {b.name: b.parent and b.parent.name for b in bpy.data.objects["Rig"].data.bones}
    assert parents == {"Root": None, "Arm": "Root", "Hand": "Arm"}
    assert bpy.data.objects["Cube"].parent_bone == "Hand"


def test_rigify_gives_a_game_skeleton_under_anatomical_parents(tmp_path):
    with rigify_enabled():
        bpy.ops.object.armature_basic_human_metarig_add()
        bpy.ops.pose.rigify_generate()
    rig = bpy.context.object
    deforming = [bone.name for bone in rig.data.bones if bone.use_deform]
    skinned(rig, deforming)
    # The leg is pulled past its length, and the arm bends.
    key(rig.pose.bones["foot_ik.L"], "location", {1: (0, 0, 0), 9: (0, -0.6, -0.1)})
    key(rig.pose.bones["hand_ik.R"], "location", {1: (0, 0, 0), 9: (0, -0.2, 0.1)})
    wanted = ends(rig, deforming, [1, 5, 9])[:, :, 0]
    api.export_clip(file := tmp_path / "Shot.glb", objects=[rig], actions="ALL", deform_only=True)
    assert len(gltf_of(file)["skins"][0]["joints"]) == len(deforming) + 1
    anatomy = {
        "thigh.L": "spine",
        "shin.L": "thigh.L.001",
        "toe.R": "foot.R",
        "shoulder.R": "spine.003",
        "upper_arm.R": "shoulder.R",
        "breast.L": "spine.003",
    }
    parents = hierarchy(file)
    assert parents.items() >= {f"DEF-{a}": f"DEF-{b}" for a, b in anatomy.items()}.items()
    assert [name for name, parent in parents.items() if parent == "root"] == ["DEF-spine"]
    imported(file, [])
    assert (
        np.abs(ends(bpy.data.objects["rig"], deforming, [0, 4, 8])[:, :, 0] - wanted).max() < 1e-4
    )
