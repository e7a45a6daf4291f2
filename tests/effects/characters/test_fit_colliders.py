"""Fit Colliders, on skins whose true shape is known."""

import bpy
import numpy as np
import pytest
from figures import (
    TROUSERS,
    distances,
    ends_of,
    figure,
    mesh_object,
    resize,
    rigify_human,
    skinned,
)
from numpy.testing import assert_allclose
from rigs import chain, overridden, skeleton
from scenery import FOX, assign, cube, go, key, matrix, select, snapshot, vertices

from motion_addon import api
from motion_addon.demo.runner import build_bare_runner
from motion_addon.demo.sculpting import Lump, tube_quads

LEFT_LEG = np.array([(0.25, 0, 0.15, 0.07), (0.25, 0, 0.85, 0.12)])


def on_bone(colliders, bone):
    (found,) = [collider for collider in colliders if collider.parent_bone == bone]
    return found


def assert_fits_the_figure(rig, colliders):
    assert sorted(collider.parent_bone for collider in colliders) == sorted(TROUSERS)
    rig.data.pose_position = "REST"
    world = matrix(rig)
    leg = ends_of(on_bone(colliders, "Leg.L"))
    leg[:, :3] = (leg[:, :3] - world[:3, 3]) @ np.linalg.inv(world[:3, :3]).T
    leg[:, 3] /= abs(rig.scale.x)
    assert_allclose(leg[np.argsort(leg[:, 2])], LEFT_LEG, atol=0.012)


def as_built(rig, skin):
    pass


def posed_and_placed(rig, skin):
    assign(rig, location=(5, 2, 1), rotation_euler=(1.5, 0.2, 1), scale=(0.01, 0.01, 0.01))
    key(rig.pose.bones["Leg.L"], "rotation_quaternion", {1: (0.8, 0.6, 0, 0)})
    rig.pose.bones["Hips"].scale = 1, 2, 1


def mirrored(rig, skin):
    rig.scale.x = -1


def by_parent_type(rig, skin):
    skin.modifiers.clear()
    skin.parent_type = "ARMATURE"


def by_envelopes(rig, skin):
    skin.vertex_groups.clear()
    skin.modifiers[0].use_bone_envelopes = True


def moved_apart(rig, skin):
    skin.data.transform(skin.matrix_world.Translation((0, -3, 0)))
    assign(skin, parent=None, location=(0, 3, 0))


def hidden_under_clothes(rig, skin):
    assign(skin.modifiers.new("Mask", "MASK"), vertex_group="Hips")
    skin.hide_viewport = True


def with_relative_parenting(rig, skin):
    rig.data.bones["Leg.L"].use_relative_parent = True


@pytest.mark.parametrize(
    "change",
    [
        as_built,
        posed_and_placed,
        mirrored,
        by_parent_type,
        by_envelopes,
        moved_apart,
        hidden_under_clothes,
        with_relative_parenting,
    ],
)
def test_the_capsules_are_those_that_the_skin_was_made_from(change):
    rig, skin = figure()
    change(rig, skin)
    assert_fits_the_figure(rig, api.fit_colliders(rig))


def test_the_bones_may_point_anywhere():
    rig, _ = figure(aim=(0, 0.4, 0))
    assert_fits_the_figure(rig, api.fit_colliders(rig))


def test_half_a_skin_with_a_mirror_modifier_gives_both_legs():
    rig, skin = figure()
    bpy.data.objects.remove(skin)
    half = skinned(rig, {"Leg.L": TROUSERS["Leg.L"]})
    half.vertex_groups.new(name="Leg.R")
    half.modifiers.new("Mirror", "MIRROR")
    right = on_bone(api.fit_colliders(rig), "Leg.R")
    assert_allclose(ends_of(right), LEFT_LEG * (-1, 1, 1, 1), atol=0.012)


def test_rigid_parts_on_bones_are_skins_too():
    rig, skin = figure()
    bpy.data.objects.remove(skin)
    for name, lump in TROUSERS.items():
        part = skinned(rig, {name: lump}, name)
        part.modifiers.clear()
        assign(part, parent_type="BONE", parent_bone=name)
        bpy.context.view_layer.update()
        part.matrix_world = rig.matrix_world
    rig.pose.bones["Hips"].location = 1, 0, 0
    assert_fits_the_figure(rig, api.fit_colliders(rig))


@pytest.mark.parametrize("is_imported", [False, True])
@pytest.mark.parametrize("style", ["cones", "joined cubes", "capsules", "ball joints"])
def test_a_mannequin_of_overlapping_primitives_gets_one_capsule_along_each_limb(style, is_imported):
    bones = {}
    for side, x in (("L", 0.1), ("R", -0.1)):
        bones |= chain(3 if style == "ball joints" else 2, (x, 0, 1.2), (x, 0, 0), side)
    aimed = {n: (head, head + np.array([0, 0.3, 0]), up) for n, (head, _, up) in bones.items()}
    rig, parts = skeleton(aimed if is_imported else bones), []
    for name, (head, tail, _) in bones.items():
        place, length = {"location": (head + tail) / 2}, head[2] - tail[2]
        if style == "capsules":
            parts.append(skinned(rig, {name: Lump(head, tail, 0.07, 0.06)}, cell=0.03))
            continue
        made = [("cone", {"radius1": 0.05, "radius2": 0.06, "depth": length, **place})]
        if style == "joined cubes":
            made = [("cube", {"size": 1, "scale": (0.1, 0.1, length + 0.05), **place})]
        elif style == "ball joints" and not (is_imported and name.endswith("2")):
            made.append(("uv_sphere", {"radius": 0.065, "location": head}))
        for shape, options in made:
            getattr(bpy.ops.mesh, f"primitive_{shape}_add")(**options)
            parts.append(part := bpy.context.object)
            part.vertex_groups.new(name=name).add(range(len(part.data.vertices)), 1, "ADD")
            part.modifiers.new("Armature", "ARMATURE").object = rig
    if style == "joined cubes":
        select(*parts)
        bpy.ops.object.join()
    colliders = api.fit_colliders(rig)
    for name, (head, tail, _) in bones.items():
        ends = ends_of(on_bone(colliders, name))
        assert_allclose(ends[:, :3], [tail, head], atol=0.06)
        assert_allclose(ends[:, 3], 0.063, atol=0.016)


def test_loose_clothes_and_a_sword_do_not_bloat_a_limb():
    rig, _ = figure()
    angles, heights = np.meshgrid(np.linspace(0, 2 * np.pi, 24, endpoint=False), [0.4, 0.7, 1])
    points = np.column_stack([0.5 * np.cos(angles.flat), 0.3 * np.sin(angles.flat), heights.flat])
    skirt = assign(mesh_object("Skirt", points, tube_quads(3, 24)), parent=rig)
    for name, side in (("Leg.L", points[:, 0] > 0), ("Leg.R", points[:, 0] <= 0)):
        skirt.vertex_groups.new(name=name).add(np.flatnonzero(side).tolist(), 1, "ADD")
    skirt.modifiers.new("Armature", "ARMATURE").object = rig
    sword = cube("Sword", parent=rig, parent_type="BONE", parent_bone="Leg.L")
    assign(sword, location=(0, -0.3, 0.6), scale=(0.02, 0.04, 0.4))
    assert_fits_the_figure(rig, api.fit_colliders(rig))


@pytest.mark.parametrize(("chains", "bones"), [(6, 1), (4, 2), (8, 3)])
def test_an_unnamed_skirt_gets_none_and_bloats_nothing_however_few_its_bones(chains, bones):
    def on_cone(angle, down):
        radius = 0.42 + 0.15 * down
        return np.stack([radius * np.cos(angle), radius * np.sin(angle), 1 - 0.6 * down], axis=-1)

    skirt_bones = {}
    for index, angle in enumerate(np.arange(chains) * 2 * np.pi / chains):
        skirt_bones |= chain(bones, on_cone(angle, 0), on_cone(angle, 1), f"Bone{index}", "Hips")
    rig, skin = figure(skirt_bones)
    angles, downs = np.meshgrid(np.arange(24) * np.pi / 12, np.linspace(0, 0.99, 7))
    skirt = mesh_object("Cloth", on_cone(angles, downs).reshape(-1, 3), tube_quads(7, 24))
    groups = {name: skirt.vertex_groups.new(name=name) for name in skirt_bones}
    for index, (angle, down) in enumerate(zip(angles.flat, downs.flat, strict=True)):
        name = f"Bone{round(angle * chains / 2 / np.pi) % chains}.{int(down * bones)}"
        groups[name].add([index], 1, "ADD")
    skirt.modifiers.new("Armature", "ARMATURE").object = rig
    skin.modifiers.new("Outline", "SOLIDIFY").use_flip_normals = True
    assert_fits_the_figure(rig, api.fit_colliders(rig))


def test_a_tail_gets_none_unless_it_is_asked_for_whatever_its_name():
    bones = chain(4, (0, 0.2, 1.2), (0, 1.4, 1.2), "Bone", "Hips")
    rig, _ = figure(bones)
    skinned(rig, {name: Lump(a, b, 0.08, 0.08) for name, (a, b, _) in bones.items()}, "Brush")
    assert_fits_the_figure(rig, api.fit_colliders(rig))
    (asked,) = api.fit_colliders(rig, bones=["Bone.2"])
    assert_allclose(ends_of(asked)[:, 3], 0.08, atol=0.01)


def test_sprung_bones_get_none():
    rig, _ = figure()
    api.add_spring(rig, bones=["Leg.R"])
    assert [collider.parent_bone for collider in api.fit_colliders(rig)] == ["Hips", "Leg.L"]


def test_the_runner_is_hugged_all_through_her_run_even_if_her_chains_have_no_telling_names():
    runner = build_bare_runner()
    for index, name in enumerate(runner.skirt_bones + runner.hair_bones):
        runner.rig.data.bones[name].name = f"Bone{index}"
    colliders = api.fit_colliders(runner.rig)
    assert {c.parent_bone for c in colliders} - {runner.belly_bone} == set(runner.body_bones)
    for frame in (1, 5, 14):
        go(frame)
        gaps = distances(colliders, vertices(runner.body)[::3])
        assert gaps.max() < 0.015 and np.quantile(gaps, 0.95) < 0.002
        assert np.median(gaps) > -0.008 and gaps.min() > -0.05


def test_a_rigify_human_gets_a_few_dozen_on_its_deforming_bones():
    rig, skin = rigify_human()
    colliders = api.fit_colliders(rig)
    bones = {collider.parent_bone for collider in colliders}
    assert {"DEF-thigh.L", "DEF-shin.R.001", "DEF-forearm.L", "DEF-spine.006"} <= bones
    assert all(rig.data.bones[name].use_deform for name in bones) and len(colliders) < 50
    rig.pose.bones["foot_ik.L"].location = 0, -0.3, 0.3
    gaps = distances(colliders, vertices(skin)[::3])
    assert np.quantile(gaps, 0.97) < 0.005 and np.median(gaps) > -0.01


@pytest.mark.skipif(not FOX.exists(), reason="The file is not part of the repository.")
def test_the_imported_fox_is_covered_except_for_its_tail():
    bpy.ops.import_scene.gltf(filepath=str(FOX))
    (skin,) = [obj for obj in bpy.context.scene.objects if obj.vertex_groups]
    colliders = api.fit_colliders(skin.find_armature())
    assert not [collider for collider in colliders if "Tail" in collider.parent_bone]
    tail = {group.index for group in skin.vertex_groups if "Tail" in group.name}
    is_body = [tail.isdisjoint(g.group for g in v.groups) for v in skin.data.vertices]
    gaps = distances(colliders, vertices(skin)[is_body]) / max(skin.dimensions)
    assert np.quantile(gaps, 0.9) < 0.005 and np.median(gaps) > -0.01


def test_an_override_gets_local_colliders_and_keeps_those_that_it_brings(tmp_path):
    def build():
        rig, _ = figure()
        api.fit_colliders(rig, bones=["Hips"])
        return rig

    (rig,) = overridden(build, tmp_path)
    colliders = api.fit_colliders(rig, replace_edited=True)
    assert [bool(collider.override_library) for collider in colliders] == [True, False, False]
    assert_fits_the_figure(rig, colliders)


def test_fitting_again_reshapes_the_same_objects_and_keeps_edits_unless_told():
    rig, skin = figure(chain(2, (0, 0.3, 1), (0, 0.3, 0.5), parent="Hips"))
    first = hips, left, right = api.fit_colliders(rig)
    spring = api.add_spring(rig, bones=["Tail.0", "Tail.1"], colliders=first, frame_end=4)
    assert api.fit_colliders(rig) == first and not spring.is_stale
    resize(left, start_radius=0.3, end_radius=0.3)
    hips.location.x = 1
    assign(skin.modifiers.new("Fat", "DISPLACE"), mid_level=0, strength=0.05)
    assert api.fit_colliders(rig) == first
    assert_allclose(ends_of(right)[:, 3], [0.12, 0.17], atol=0.012)
    assert_allclose([*ends_of(left)[:, 3], hips.location.x], [0.3, 0.3, 1], atol=1e-6)
    assert api.fit_colliders(rig, replace_edited=True) == first
    assert_allclose(ends_of(left)[:, 3], [0.12, 0.17], atol=0.012)
    assert spring.is_stale and list(spring.bake().settings.colliders) == first


def test_bad_input_is_named_and_changes_nothing():
    rig, skin = figure()
    bare = skeleton({}, "Bare")
    select(rig)
    before = snapshot()
    for message, target, bones in [
        ("None is no armature", None, None),
        ('"Skin" is no armature', skin, None),
        ('"Bare" has no skin', bare, None),
        ("no bone 'Arm'", rig, ["Arm"]),
        ('"Root" moves no skin', rig, ["Hips", "Root"]),
        ("bones is empty", rig, []),
        ("list of names", rig, [3]),
    ]:
        with pytest.raises(api.MotionError, match=message):
            api.fit_colliders(target, bones=bones)
    assert snapshot() == before
