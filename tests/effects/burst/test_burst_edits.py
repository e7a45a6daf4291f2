"""What users build on a burst's particles, and do to them with Blender's own tools."""

import bpy
import numpy as np
import pytest
from bursts import OUTPUTS, alive
from numpy.testing import assert_allclose
from scenery import assign, cube, empty, go, key, matrix, select, snapshot

from motion_addon import api
from motion_addon.blender.data.nodes import Graph
from motion_addon.blender.transaction import Transaction, unmark_generated
from motion_addon.core.jobs import finish
from motion_addon.framework import lifecycle
from motion_addon.framework.storage import record

each_output = pytest.mark.parametrize("output", OUTPUTS)


def add(**settings):
    return api.add_burst([(1, (0, 0, 0))], **{"count": 4, "look": "CONFETTI", **settings})


def particles(effect):
    return [obj for obj in effect.created if obj.type == "MESH"]


def auto_update(effect, **changes):
    stored = record.load(effect.owner, bpy.context.scene)
    finish(lifecycle.update(stored, changes, keeps_work=True))


def waits(effect, message, **changes):
    """Auto Update changes nothing, and a script gets a note."""
    before = snapshot()
    with pytest.raises(api.MotionError, match=message):
        auto_update(effect, **changes)
    assert snapshot() == before
    assert message in " ".join(effect.update(**changes).notes)


def other(output):
    return OUTPUTS[output == OUTPUTS[0]]


@each_output
def test_the_users_materials_stay_in_their_slots(output):
    effect = add(output=output)
    mine, linked, asked = map(bpy.data.materials.new, ("Mine", "Linked", "Asked"))
    particles(effect)[0].data.materials[0] = mine
    particles(effect)[0].data.materials.append(None)
    for obj in particles(effect):
        assign(obj.material_slots[1], link="OBJECT", material=linked)
    for change in ({"count": 6}, {"size": 1}, {"look": "RING"}, {"output": other(output)}):
        auto_update(effect, **change)
        for obj in particles(effect):
            assert [slot.material for slot in obj.material_slots] == [mine, linked]
    assert particles(effect.update(material=asked))[0].material_slots[0].material == asked
    assert len(bpy.data.meshes) == 1


def test_a_tuned_look_material_is_reported_when_the_look_changes():
    effect = add()
    auto_update(effect, look="RING")
    (material,) = bpy.data.materials
    material.node_tree.nodes["Principled BSDF"].inputs["Metallic"].default_value = 1
    auto_update(effect, size=1)
    waits(effect, 'changes to the material "Ring"', look="SPARK")


@each_output
def test_paint_uvs_weights_and_shape_keys_survive(output):
    effect = add(output=output, size=1)
    obj = particles(effect)[0]
    obj.data.name = "Slip"
    obj.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT").data[1].color = (1, 0, 0.5, 1)
    obj.data.uv_layers[0].uv[2].vector = (7, 8)
    obj.vertex_groups.new(name="Edge").add([1], 0.25, "REPLACE")
    obj.shape_key_add(name="Basis")
    fold = obj.shape_key_add(name="Fold")
    fold.data[1].co.z += 0.5
    key(fold, "value", {1: 0, 9: 1})
    corner = np.array(obj.data.vertices[1].co)
    assert not effect.is_stale
    for change in ({"count": 7}, {"size": 2}, {"output": other(output)}, {"count": 3}):
        auto_update(effect, **change)
        size, obj = effect.settings.size, particles(effect)[-1]
        mesh = obj.data
        assert (mesh.name, obj.vertex_groups["Edge"].weight(1)) == ("Slip", 0.25)
        assert mesh.color_attributes["Paint"].data[1].color[:] == (1, 0, 0.5, 1)
        assert mesh.uv_layers[0].uv[2].vector[:] == (7, 8)
        fold = mesh.shape_keys.key_blocks["Fold"]
        assert_allclose(fold.data[1].co, size * np.add(corner, (0, 0, 0.5)), atol=1e-6)
        assert len(alive(effect, 9)) == effect.settings.count
        assert fold.value == 1
    assert (len(bpy.data.meshes), len(bpy.data.shape_keys)) == (1, 1)
    waits(effect, "paint or UVs and vertex groups and shape keys", look="RING")


def test_a_slot_keeps_its_name_modifiers_children_constraints_and_curves():
    effect = add()
    slot = assign(particles(effect)[1], name="Hero")
    slot.modifiers.new("Thick", "SOLIDIFY")
    slot.constraints.new("LIMIT_LOCATION")
    slot.data = slot.data.copy()
    slot.data.materials[0] = gold = bpy.data.materials.new("Gold")
    key(slot, "pass_index", {1: 0, 11: 10}, "LINEAR")
    child = empty(parent=slot)
    assert not effect.is_stale
    bpy.data.objects.remove(particles(effect)[0])
    auto_update(effect, count=3, seed=4, size=1)
    go(6)
    assert particles(effect)[1] == child.parent == bpy.data.objects["Hero"]
    assert (len(slot.modifiers), len(slot.constraints), slot.pass_index) == (1, 1, 5)
    assert [obj.data.materials[0] == gold for obj in particles(effect)] == [False, True, False]
    waits(effect, 'modifiers on "Hero"', count=1)


@pytest.mark.parametrize("change", [{"count": 2}, {"output": "SINGLE"}])
def test_attachments_move_to_a_remaining_object(change):
    effect = add()
    last = particles(effect)[-1]
    child, watcher = empty(parent=last), empty()
    track = assign(watcher.constraints.new("TRACK_TO"), target=last)
    line = api.add_curve([empty(), last])
    auto_update(effect, **change)
    go(9)
    assert child.parent == track.target == line.settings.points[1]
    assert child.parent in particles(effect)
    assert_allclose(matrix(child), matrix(child.parent), atol=1e-6)


@each_output
def test_the_particles_take_over_instances_colour_and_ray_visibility(output):
    source = cube(color=(1, 0, 0, 1), visible_shadow=False)
    source.data.materials.append(gold := bpy.data.materials.new("Gold"))
    with Transaction() as tx:
        graph = Graph(tx, "Cubes at the corners")
        cubes = graph.add(
            "GeometryNodeInstanceOnPoints", {}, graph.geometry, Instance=graph.geometry
        )
        source.modifiers.new("Nodes", "NODES").node_group = graph.finish(cubes)
        unmark_generated(graph.tree)
    effect = add(look="OBJECT", particle=source, output=output)
    first = particles(effect)[0]
    assert (len(first.data.polygons), first.data.materials[:]) == (8 * 6, [gold])
    assert (first.color[:], first.visible_shadow) == ((1, 0, 0, 1), False)
    first.color = (0, 0, 1, 1)
    assign(source, color=(0, 1, 0, 1), visible_shadow=True)
    assert effect.is_stale
    auto_update(effect, count=5)
    assert (first.color[:], first.visible_shadow) == ((0, 0, 1, 1), True)
    assert all(obj.color[:] == (0, 1, 0, 1) for obj in particles(effect)[1:])


def in_edit_mode(operator):
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    operator()
    bpy.ops.object.mode_set(mode="OBJECT")


def apply_transforms():
    bpy.context.object.location.x += 1
    bpy.ops.object.transform_apply(isolate_users=True)


def join_into_a_cube():
    select(bpy.context.object, cube())
    bpy.ops.object.join()


OPERATORS = {
    "delete": bpy.ops.object.delete,
    "join": join_into_a_cube,
    "apply": apply_transforms,
    "convert": lambda: bpy.ops.object.convert(target="MESH"),
    "convert a copy": lambda: bpy.ops.object.convert(target="MESH", keep_original=True),
    "convert to curve": lambda: bpy.ops.object.convert(target="CURVE"),
    "clear keyframes": lambda: bpy.context.object.animation_data_clear(),
    "clear modifiers": lambda: bpy.context.object.modifiers.clear(),
    "edit": lambda: in_edit_mode(lambda: bpy.ops.transform.translate(value=(1, 0, 0))),
    "look only": lambda: in_edit_mode(lambda: None),
    "separate": lambda: in_edit_mode(lambda: bpy.ops.mesh.separate(type="SELECTED")),
}


def shown(effect):
    shapes = [
        [obj.data.vertices[i].co[:] for i in obj.data.polygons[0].vertices]
        for obj in particles(effect)
    ]
    return np.append(alive(effect, 12), shapes)


@each_output
@pytest.mark.parametrize("operator", OPERATORS)
def test_after_blenders_operators_it_is_right_or_a_bake_repairs_it(output, operator):
    effect = add(output=output)
    before = shown(effect)
    select(particles(effect)[0])
    OPERATORS[operator]()
    theirs = set(bpy.data.objects) - set(effect.created)
    api.bake_all()
    assert not effect.is_stale
    assert_allclose(shown(effect), before, atol=1e-6)
    if operator == "look only":
        auto_update(effect, look="RING")
    effect.remove()
    assert theirs <= set(bpy.data.objects)


def test_a_converted_single_object_is_the_users():
    effect = add(output="SINGLE")
    (converted,) = particles(effect)
    go(12)
    select(converted)
    bpy.ops.object.convert(target="MESH")
    count = len(converted.data.vertices)
    auto_update(effect)
    effect.remove()
    assert (bpy.data.objects[:], len(converted.data.vertices)) == ([converted], count)


def test_edited_keys_and_shapes_are_reported():
    effect = add()
    slot = particles(effect)[0]
    slot.keyframe_insert("location", frame=500)
    assert effect.is_stale
    waits(effect, "baked keys")
    slot.data.vertices[0].co.x += 1
    assert effect.is_stale
    waits(effect, "changes to the shape")


def test_too_many_keys_are_refused_before_any_work():
    with pytest.raises(api.MotionError, match="keys, and the limit"):
        add(count=10_000, spin=200, lifetime=5, output="OBJECTS")
    assert not bpy.data.objects
