"""A clip shows what renders, or a note names the object that differs."""

import bpy
import numpy as np
import pytest
from clips import comes_back, dented, imported, played, skinned, worst_gap
from explosions import grid
from levels import instanced
from rigs import tailed
from scenery import assign, cube, curves_in, empty, go, key, mover, select

from motion_addon import api
from motion_addon.blender.export import roles

GROWING = {1: (0, 0, 0), 10: (1, 1, 1)}


def with_nodes(obj, *kinds):
    """A modifier that passes the geometry through these nodes, which are returned."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    nodes = [tree.nodes.new(kind) for kind in ("NodeGroupInput", *kinds, "NodeGroupOutput")]
    for before, after in zip(nodes, nodes[1:], strict=False):  # noqa: RUF007
        tree.links.new(before.outputs[0], after.inputs[0])
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return nodes[1:-1]


def tube_made_by_nodes():
    end = key(empty(), "location", {1: (2, 0, 0), 20: (2, 0, 2)})
    (tube,) = with_nodes(api.add_curve([(0, 0, 0), end]).owner, "GeometryNodeCurveToMesh")
    ring = tube.id_data.nodes.new("GeometryNodeCurvePrimitiveCircle")
    ring.inputs["Resolution"].default_value = 4
    tube.id_data.links.new(ring.outputs[0], tube.inputs[1])


def skinned_by_parent_type():
    skin = skinned(*tailed(3, {1: 0, 9: 1}))
    skin.modifiers.clear()
    skin.parent_type = "ARMATURE"


def envelopes_by_parent_type():
    cube(scale=(0.1,) * 3, parent=tailed(3, {1: 0, 9: 1})[0], parent_type="ARMATURE")


def lattice_by_parent_type():
    bpy.ops.object.add(type="LATTICE", radius=3)
    lattice = bpy.context.object
    lattice.data.points[0].co_deform.x -= 0.5
    mover(parent=lattice, parent_type="LATTICE")


def masked_armature():
    skin = skinned(*tailed(3, {1: 0, 9: 1}))
    skin.modifiers[0].vertex_group = "Tail.2"


def props_on_a_bone_from_nothing():
    rig, _ = tailed(3, {1: 0, 9: 1})
    key(rig.pose.bones["Tail.1"], "scale", GROWING)
    prop = cube(location=(0.2, 0.1, 0), parent=rig, parent_type="BONE", parent_bone="Tail.2")
    dented(prop, cube(parent=prop, location=(3, 0, 0)), cube(location=(9, 0, 0)))


def rig_from_nothing():
    rig, bones = tailed(3, {1: 0, 9: 1})
    skinned(key(rig, "scale", GROWING), bones)
    mover(parent=rig, scale=(0.2,) * 3)
    cube(location=(3, 0, 0))


def with_smile():
    face = mover("Face")
    face.shape_key_add(name="Basis")
    face.shape_key_add(name="Smile").data[0].co.x *= 3
    return assign(face, active_shape_key_index=1)


def reordered_shape_keys():
    face = with_smile()
    bpy.ops.object.shape_key_move(type="UP")
    top, other = face.data.shape_keys.key_blocks
    key(assign(other, relative_key=top), "value", {1: 0, 20: 1})


def pinned_shape_key():
    with_smile().show_only_shape_key = True


def instanced_character():
    skin = skinned(*tailed(3, {1: 0, 9: 1}))
    kit = instanced(skin)
    empty(
        location=(0, 3, 0), instance_type="COLLECTION", instance_collection=kit.instance_collection
    )


def instanced_shape_keys():
    face = with_smile()
    key(face.data.shape_keys.key_blocks["Smile"], "value", {1: 0, 9: 1})
    instanced(face)


def sheared_instance():
    part = key(cube(), "rotation_euler", {1: (0, 0, 0), 9: (0, 0, 1)})
    instanced(dented(part), scale=(1, 3, 1))


def instance_whose_topology_changes():
    part = mover()
    assign(part.modifiers.new("Build", "BUILD"), frame_start=-10, frame_duration=30)
    instanced(part)


def blinking_instancer():
    key(instanced(mover()), "hide_render", {1: False, 5: True, 12: False})
    cube(location=(0, 5, 0))


@pytest.mark.parametrize(
    "build",
    [
        tube_made_by_nodes,
        skinned_by_parent_type,
        envelopes_by_parent_type,
        lattice_by_parent_type,
        masked_armature,
        props_on_a_bone_from_nothing,
        rig_from_nothing,
        reordered_shape_keys,
        pinned_shape_key,
        instanced_character,
        instanced_shape_keys,
        sheared_instance,
        instance_whose_topology_changes,
        blinking_instancer,
    ],
)
def test_it_comes_back_as_it_plays(build, file):
    build()
    assert comes_back(file).notes == []


def test_instances_show_what_a_render_shows_and_not_what_the_viewport_does(file):
    """Each cube that should render is at a height of 0."""
    red = bpy.data.materials.new("Red")
    part = mover("Part", hide_viewport=True)
    part.data.materials.append(None)
    assign(part.material_slots[0], link="OBJECT", material=red)
    kit = instanced(part, hide_viewport=True).instance_collection
    off = assign(bpy.data.collections.new("Off"), hide_render=True)
    kit.children.link(off)
    off.objects.link(spare := cube(location=(0, 0, 9)))
    bpy.context.scene.collection.objects.unlink(spare)
    points = grid(1, location=(0, 9, 0), instance_type="VERTS", show_instancer_for_render=False)
    cube(scale=(0.1,) * 3, parent=points)
    assert api.export_clip(file).notes == []
    assert part.hide_viewport
    (cloud,) = imported(file, [1])
    assert cloud[:, 2].max() == pytest.approx(1)
    assert sum(obj.type == "MESH" for obj in bpy.data.objects) == 1 + 4
    assert bpy.data.objects["Part"].active_material.name == "Red"


@pytest.mark.parametrize("how", ["cycles", "mirror", "strip", "reversed", "stepped", "driver"])
def test_held_keys_stay_sharp(how, file):
    values = {1: (0, 0, 0), 4: (3, 0, 0), 7: (1, 0, 0)}
    hopper = key(cube(), "location", values, "LINEAR" if how == "stepped" else "CONSTANT")
    animation = hopper.animation_data
    curve = curves_in(animation.action)[0]
    if how in {"cycles", "mirror"}:
        curve.modifiers.new("CYCLES").mode_after = "MIRROR" if how == "mirror" else "REPEAT"
    elif how == "stepped":
        curve.modifiers.new("STEPPED").frame_step = 2
    elif how == "driver":
        hopper.driver_add("location", 1).driver.expression = "floor(frame / 3)"
    else:
        strip = animation.nla_tracks.new().strips.new("Hop", 3, animation.action)
        assign(strip, scale=1.2, repeat=2, use_reverse=how == "reversed")
        animation.action = None
    frames = np.arange(1.1, 20, 0.4).tolist()
    before = played(frames)
    api.export_clip(file)
    assert worst_gap(before, imported(file, frames)) < 1e-3


def test_the_check_names_what_a_misjudged_object_loses(tmp_path, monkeypatch):
    """As if the export had a fault that nobody knows of yet."""
    grid(6, name="Sea").modifiers.new("Wave", "WAVE")
    key(cube("Blinker"), "hide_render", {1: False, 5: True})
    mover("Right")
    monkeypatch.setattr(roles, "may_deform", lambda *_: False)
    monkeypatch.setattr(roles, "has_keyed_visibility", lambda _: False)
    notes = sorted(api.export_clip(tmp_path / "Shot.glb").notes)
    assert [note.split('"')[1] for note in notes] == ["Blinker", "Sea"]
    assert "should be hidden" in notes[0] and "units off" in notes[1]


def test_notes_name_each_object_that_no_clip_can_match(tmp_path):
    faults = {
        "Painted": "other materials",
        "Dust": "lacks its points",
        "Smooth": '"Subdivision"',
        "Armoured": '"Armour"',
        "Glowing": "animation of its materials",
        "Fog": "volume",
    }
    painted = cube("Painted")
    (paint,) = with_nodes(painted, "GeometryNodeSetMaterial")
    paint.inputs["Material"].default_value = bpy.data.materials.new("Red")
    key(paint.inputs["Selection"], "default_value", {1: False, 9: True})
    with_nodes(cube("Dust"), "GeometryNodeMeshToPoints")
    cube("Smooth").modifiers.new("Subdivision", "SUBSURF")
    cube("Armoured").modifiers.new("Armour", "SOLIDIFY").show_viewport = False
    glow = key(bpy.data.materials.new("Glow"), "roughness", {1: 0, 9: 1})
    cube("Glowing").data.materials.append(glow)
    bpy.context.scene.collection.objects.link(bpy.data.objects.new("Fog", bpy.data.volumes.new("")))
    select(mover("Right"))
    go(1)
    notes = {note.split('"')[1]: note for note in api.export_clip(tmp_path / "Shot.glb").notes}
    assert notes.keys() == faults.keys()
    assert [name for name, words in faults.items() if words not in notes[name]] == []
