"""If a fingerprint stays the same, so does what Blender evaluates. And only edits change it."""

import os
import random

import bpy
import fuzzing
import numpy as np
import pytest
import tangles
from examples import EXAMPLES, differs, motion_of
from scenery import assign, cube, curves_in, empty, go, key, mover, play, reload, select, vertices

from motion_addon import api
from motion_addon.blender import compat
from motion_addon.blender.evaluation.dependencies import MAX_WEIGHTED_VERTICES, Trace

EDITS = int(os.environ.get("MOTION_FUZZ_EDITS", "12"))


def trace_of(obj):
    trace = Trace(bpy.context.scene)
    trace.place(obj)
    trace.follow(obj, "geometry")
    return trace


def fingerprint(obj):
    bpy.context.view_layer.update()
    return trace_of(obj).fingerprint


def shape(obj):
    # Blender does not notice every edit from Python by itself.
    for data in [*bpy.data.objects, *bpy.data.actions, *bpy.data.node_groups]:
        data.update_tag()
    return np.concatenate([play(vertices, obj, [frame])[0].ravel() for frame in (3.5, 7)])


def node(name):
    return bpy.data.node_groups["Ripple"].nodes[name]


def strip(obj):
    return obj.animation_data.nla_tracks[1].strips[0]


def block(obj, name):
    return obj.data.shape_keys.key_blocks[name]


def skeleton():
    return bpy.data.objects["Skeleton"]


def bend(mapping):
    mapping.curves[0].points.new(0.5, 0.9)
    mapping.update()


def paint(_):
    image = bpy.data.images["Picture"]
    image.pixels.foreach_set(np.ones(len(image.pixels), dtype=np.float32))
    image.update()


def repaint(name, group):
    bpy.data.objects[name].vertex_groups[group].add([0, 2], 1.0, "REPLACE")


CHANGES = {
    tangles.with_nodes: {
        "color ramp": lambda o: assign(node("Ramp").color_ramp.elements[0], position=0.4),
        "float curve": lambda o: bend(node("Curve").mapping),
        "value node": lambda o: assign(node("Value").outputs[0], default_value=0.9),
        "iterations": lambda o: assign(node("Repeat").inputs[0], default_value=2),
        "object info": lambda o: assign(bpy.data.objects["Guide"], location=(1, 0, 0)),
        "another output": lambda o: node("Guide").id_data.links.new(
            node("Guide").outputs["Scale"], node("Shift").inputs["Translation"]
        ),
    },
    tangles.displaced: {
        "texture's ramp": lambda o: assign(
            bpy.data.textures["Clouds"].color_ramp.elements[0], position=0.5
        ),
        "pixels": paint,
        "falloff": lambda o: bend(o.modifiers["Warp"].falloff_curve),
        "renamed group": lambda o: assign(o.vertex_groups[0], name="Hard"),
    },
    tangles.morphed: {
        "relative key": lambda o: assign(block(o, "Frown"), relative_key=block(o, "Smile")),
        "range": lambda o: assign(block(o, "Smile"), slider_max=0.5),
        "pinned key": lambda o: assign(o, show_only_shape_key=True),
        "lattice": lambda o: assign(bpy.data.lattices[0].points[1], co_deform=(2, 0, 0)),
    },
    tangles.skinned: {
        "handle": lambda o: assign(skeleton().pose.bones["Handle"], location=(-1, 0, 0)),
        "ease": lambda o: assign(skeleton().data.bones["Bendy"], bbone_easeout=3),
        "locked axis": lambda o: assign(skeleton().pose.bones["Bendy"], lock_ik_z=True),
        "weights": lambda o: repaint("Skinned", "Root"),
    },
    tangles.layered: {
        "influence": lambda o: assign(strip(o), influence=0.9),
        "solo": lambda o: assign(o.animation_data.nla_tracks[0], is_solo=True),
        "overshoot": lambda o: assign(
            curves_in(o.animation_data.action)[0].keyframe_points[0], back=4
        ),
    },
    tangles.constrained: {"target's weights": lambda o: repaint("Anchor", "Spot")},
}
CASES = {name: (make, edit) for make, edits in CHANGES.items() for name, edit in edits.items()}


@pytest.mark.parametrize("case", CASES)
def test_an_edit_that_changes_the_shape_changes_the_fingerprint(case):
    make, edit = CASES[case]
    obj = make()
    before, known = shape(obj), fingerprint(obj)
    edit(obj)
    assert differs(shape(obj), before)
    assert fingerprint(obj) != known


def fingerprints(names):
    return [fingerprint(bpy.data.objects[name]) for name in names]


def test_scrubbing_selecting_renaming_and_reloading_change_nothing(tmp_path):
    objects = [make() for make in tangles.TANGLES]
    known = [fingerprint(obj) for obj in objects]
    go(6.5)
    select(*bpy.data.objects)
    for named in [*bpy.data.objects, *bpy.data.meshes, *bpy.data.actions, *bpy.data.textures]:
        named.name += ' "2"'
    for named in [*bpy.data.armatures[0].bones, *objects[0].modifiers, *node("In").id_data.nodes]:
        named.name += "2"
    tree = bpy.data.node_groups[0]
    for each in tree.nodes:
        assign(each, location=(9, 9), label="Moved", hide=True, select=False)
    tree.nodes.new("NodeFrame")
    tree.nodes.new("ShaderNodeMath")
    names = [obj.name for obj in objects]
    assert fingerprints(names) == known
    reload(tmp_path)
    assert fingerprints(names) == known


def keyed_node_input():
    obj = tangles.with_nodes()
    modifier = obj.modifiers[0]
    identifier = modifier.node_group.interface.items_tree["Height"].identifier
    for frame in (1, 9):
        compat.set_node_input(modifier, identifier, float(frame))
        obj.keyframe_insert(compat.node_input_path(modifier, identifier), frame=frame)
    return obj


def keyed(part, name, first, last, make=cube):
    def build():
        obj = make()
        key(part(obj), name, {1: first, 5: last})
        return obj

    return build


KEYED = {
    "node input": keyed_node_input,
    "ramp": keyed(
        lambda o: node("Ramp").color_ramp.elements[0], "position", 0, 0.4, tangles.with_nodes
    ),
    "switch": keyed(lambda o: o.constraints[0], "enabled", True, False, tangles.constrained),
    "width": keyed(lambda o: o.modifiers.new("Bevel", "BEVEL"), "width", 0.1, 0.3),
    "vertex": keyed(lambda o: o.data.vertices[2], "co", (0, 0, 0), (1, 2, 3)),
    "point": keyed(lambda o: o.data.splines[0].bezier_points[0], "radius", 1, 2, tangles.swept),
}


@pytest.mark.parametrize("case", KEYED)
def test_a_keyed_property_counts_by_its_keys(case):
    obj = KEYED[case]()
    go(1)
    known = fingerprint(obj)
    go(7)
    assert fingerprint(obj) == known and trace_of(obj).animated
    for action in bpy.data.actions:
        if action.name != "WatchedAction":
            curves_in(action)[0].keyframe_points[1].co.x += 1
    assert fingerprint(obj) != known


def test_keys_in_a_switched_off_nla_do_not_hide_the_value():
    obj = tangles.layered()
    obj.animation_data.use_nla = False
    known = fingerprint(obj)
    obj.location.x += 1
    assert fingerprint(obj) != known


@pytest.mark.parametrize("make", [mover, tangles.layered])
def test_a_muted_group_counts_as_blender_plays_it(make):
    """From 4.4 on, it plays in spite of that unless there is an NLA."""
    obj = make()
    obj.keyframe_insert("scale", frame=1, group="Size")
    obj.scale.x = 2
    obj.keyframe_insert("scale", frame=9, group="Size")
    curve = next(c for c in curves_in(obj.animation_data.action) if c.data_path == "scale")
    curve.group.mute = True
    before, known = shape(obj), fingerprint(obj)
    go(5)
    assert fingerprint(obj) == known
    curve.keyframe_points[1].co.y = 5
    assert (fingerprint(obj) != known) == differs(shape(obj), before)


def test_envelopes_count_once_they_deform():
    obj = tangles.skinned()
    known = fingerprint(obj)
    skeleton().data.bones["Bendy"].envelope_distance = 0.5
    assert fingerprint(obj) == known
    assign(obj.modifiers[0], use_bone_envelopes=True, use_vertex_groups=False)
    before, known = shape(obj), fingerprint(obj)
    skeleton().data.bones["Bendy"].envelope_distance = 3
    assert differs(shape(obj), before) and fingerprint(obj) != known


def test_an_instanced_collection_counts_with_its_offset_and_what_it_hides():
    inner, outer = bpy.data.collections.new("Inner"), bpy.data.collections.new("Outer")
    outer.children.link(inner)
    inner.objects.link(member := cube())
    obj = empty(instance_type="COLLECTION", instance_collection=outer)
    seen = {fingerprint(obj)}
    for struct, name, value in [
        (outer, "instance_offset", (1, 0, 0)),
        (member, "location", (0, 1, 0)),
        (member, "hide_viewport", True),
        (inner, "hide_viewport", True),
    ]:
        setattr(struct, name, value)
        seen.add(fingerprint(obj))
    assert len(seen) == 5


def test_cloth_depends_on_obstacles_forces_and_simplify(scene):
    cloth, obstacle = tangles.grid("Cloth"), cube(location=(0, 0, -3))
    cloth.modifiers.new("Smooth", "SUBSURF")
    known = fingerprint(cloth)
    assign(scene.render, use_simplify=True, simplify_subdivision=1)
    assert fingerprint(cloth) == known
    cloth.modifiers.new("Cloth", "CLOTH")
    obstacle.modifiers.new("Collision", "COLLISION")
    bpy.ops.object.effector_add(type="TURBULENCE")
    seen = {fingerprint(cloth)}
    go(2)
    for struct, name, value in [
        (scene, "frame_current", 3),
        (obstacle, "location", (0, 0, -2)),
        (bpy.context.object.field, "strength", 9),
        (scene, "gravity", (0, 0, -1)),
        (scene.render, "simplify_subdivision", 0),
    ]:
        setattr(struct, name, value)
        seen.add(fingerprint(cloth))
    assert len(seen) == 5


def test_a_brush_stroke_on_a_dense_mesh_counts():
    side = int(MAX_WEIGHTED_VERTICES**0.5) + 5
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=side, y_subdivisions=side)
    obj = bpy.context.object
    group = obj.vertex_groups.new()
    assign(obj.modifiers.new("Push", "DISPLACE"), vertex_group=group.name)
    known = fingerprint(obj)
    patch = [row * (side + 1) + column for row in range(90, 98) for column in range(40, 48)]
    group.add(patch, 1.0, "REPLACE")
    assert fingerprint(obj) != known


def from_another_version(stamp):
    return "1.0 " + stamp.partition(" ")[2]


@pytest.mark.parametrize("case", CASES)
def test_a_stamp_from_another_version_still_tells_an_edit(case):
    make, edit = CASES[case]
    obj = make()
    stamp = from_another_version(trace_of(obj).stamp)
    assert trace_of(obj).matches(stamp)
    edit(obj)
    assert not trace_of(obj).matches(stamp)


@pytest.mark.parametrize("stamp", ["", "0" * 32, "1.0 a b c", "1.0 a b AAAA", "1.0 a b é"])
def test_a_stamp_that_is_not_one_matches_nothing(stamp):
    assert not trace_of(cube()).matches(stamp)


@pytest.mark.parametrize("make", tangles.TANGLES)
def test_random_edits_that_keep_the_fingerprint_keep_the_shape(make):
    obj, dice = make(), random.Random(make.__name__)
    for _ in range(EDITS):
        before, known = shape(obj), fingerprint(obj)
        edited = fuzzing.edit_at_random(dice, list(bpy.data.objects))
        obj.hide_viewport = False
        assert fingerprint(obj) != known or not differs(shape(obj), before), edited


def is_baked(struct):
    """The examples' inputs have no constraints or drivers of their own."""
    return isinstance(struct, bpy.types.Constraint) or getattr(struct, "driver", None)


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_after_random_edits_that_leave_it_up_to_date_a_bake_changes_nothing(example, scene):
    scene.frame_end = 13
    inputs, dice, edits = example.inputs(), random.Random(str(example)), []
    effect = example.add(inputs)
    for _ in range(EDITS):
        edits.append(fuzzing.edit_at_random(dice, inputs, scene, spares=is_baked))
        if effect.is_stale:
            break
        if any(obj.hide_viewport for obj in inputs) and example.kind != "EXPLODE":
            break
        motion = motion_of(effect)
        assert not differs(motion_of(effect.bake()), motion), edits


def test_simplify_does_not_change_an_explosion_behind_its_back(scene):
    source = cube()
    source.modifiers.new("Smooth", "SUBSURF")
    effect = api.explode(source)
    before = motion_of(effect)
    assign(scene.render, use_simplify=True, simplify_subdivision=0)
    assert effect.is_stale or not differs(motion_of(effect.bake()), before)
