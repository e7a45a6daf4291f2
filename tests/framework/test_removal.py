"""Remove spares what has become the user's, and Clean Up explains what a deleted owner leaves."""

import bpy
import numpy as np
import pytest
from examples import EXAMPLES, FRAMES
from numpy.testing import assert_allclose
from scenery import (
    card,
    cube,
    duplicate,
    empty,
    go,
    key,
    mover,
    path,
    reload,
    select,
    snapshot,
    vertices,
)

from motion_addon import api
from motion_addon.blender import compat
from motion_addon.framework.health import findings
from motion_addon.framework.results import leftovers


@pytest.fixture(params=EXAMPLES, ids=str)
def example(request):
    return request.param


def shown(effect):
    """The last object that it made which a user can click, if there is one."""
    visible = [obj for obj in effect.created if obj.visible_get() and not obj.hide_select]
    return visible[-1] if visible else pytest.skip("It makes only hidden helpers")


def is_plain(obj):
    return not (obj.is_property_set("motion_effect") or "motion_part" in obj)


def test_an_untouched_effect_goes_without_a_note(example):
    assert example.add(example.inputs()).remove() == []


def test_what_the_user_aims_at_stays_and_moves_as_it_did(example):
    effect = example.add(example.inputs())
    target, tracker = shown(effect), empty("Tracker")
    tracker.constraints.new("COPY_LOCATION").target = target
    before, name = path(tracker, FRAMES), target.name
    notes = effect.remove()
    assert_allclose(path(tracker, FRAMES), before, atol=1e-5)
    assert f'"{name}"' in notes[0] and is_plain(target) and api.effects() == []
    assert leftovers.find(bpy.context.scene) == []


def test_a_keyed_child_stays_where_it_is_on_every_frame(example):
    effect = example.add(example.inputs())
    child = key(empty("Child"), "location", {1: (0, 0, 1), 10: (1, 0, 2)})
    child.parent = shown(effect)
    before = path(child, FRAMES)
    effect.remove()
    assert_allclose(path(child, FRAMES), before, atol=1e-5)


def test_a_child_without_keys_stays_where_it_is_and_keeps_nothing_else(example):
    effect = example.add(example.inputs())
    child = empty("Child", (0, 0, 1), parent=shown(effect))
    before = path(child, [1])
    assert effect.remove() == []
    assert_allclose(path(child, [1]), before, atol=1e-5)


def test_what_the_user_has_keyed_stays_with_those_keys(example):
    effect = example.add(example.inputs())
    obj = key(shown(effect), "empty_display_size", {1: 1, 9: 2})
    assert "you keyed" in effect.remove()[0]
    go(9)
    assert obj.empty_display_size == 2 and is_plain(obj)


@pytest.mark.parametrize("user", ["driver", "focus", "modifier", "material"])
def test_every_way_of_using_an_object_spares_it(user):
    hose = api.add_hose((0, 0, 0), (2, 0, 0))
    target = hose.settings.target
    if user == "driver":
        variable = cube().driver_add("location", 0).driver.variables.new()
        variable.targets[0].id, variable.targets[0].data_path = target, "location.x"
    elif user == "focus":
        bpy.ops.object.camera_add()
        bpy.context.object.data.dof.focus_object = target
    elif user == "modifier":
        cube().modifiers.new("Mirror", "MIRROR").mirror_object = target
    else:
        tree = compat.shader_nodes(bpy.data.materials.new("Paint"))
        tree.nodes.new("ShaderNodeTexCoord").object = target
    name = target.name
    hose.remove()
    assert [obj.name for obj in bpy.data.objects if obj.name.startswith("Hose")] == [name]


def test_keys_on_a_slider_are_the_effects():
    explosion = api.explode(cube())
    explosion.owner.keyframe_insert('["distance"]', frame=3)
    assert explosion.remove() == []
    assert [obj.name for obj in bpy.data.objects] == ["Cube"]


def test_a_skin_that_was_converted_and_unparented_is_the_users():
    hose = api.add_hose((0, 0, 0), (2, 0, 0), mode="ROPE", frame_end=2)
    (skin,) = [obj for obj in hose.created if obj.type == "MESH"]
    before = vertices(skin)
    select(skin)
    bpy.ops.object.convert(target="MESH")
    bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM")
    hose.remove()
    assert bpy.data.objects[:] == [skin] and "motion_generated" not in skin.data
    assert_allclose(vertices(skin), before, atol=1e-5)


@pytest.mark.parametrize("how", ["operator", "data"])
def test_clean_up_after_deleting_the_owner_restores_the_scene(example, how, tmp_path):
    inputs = example.inputs()
    select()
    before = snapshot()
    effect = example.add(inputs)
    is_host, others = effect.owner == effect.created[0], len(effect.created) > 1
    if how == "operator":
        select(effect.owner)
        bpy.ops.object.delete()
    else:
        bpy.data.objects.remove(effect.owner)
    reload(tmp_path)
    states = {finding.state for finding in findings(bpy.context.scene)}
    assert ("LEFTOVER" in states) == (others or not is_host)
    assert bool(api.clean_up()) == (others or not is_host)
    assert findings(bpy.context.scene) == [] and api.clean_up() == []
    select()
    after = snapshot()
    if is_host:
        assert {k: v for k, v in after.items() if k.startswith("object ")} == {
            k: v for k, v in before.items() if k.startswith("object ")
        }
    assert {obj.name for obj in bpy.data.objects} <= {name for name, _ in before["objects"]}
    assert not any(obj.constraints for obj in bpy.data.objects) and not bpy.data.collections


def test_an_owner_that_another_effect_reads_is_cleaned_up_too():
    cards = [card("A"), card("B")]
    deal = api.deal(cards)
    burst = api.add_burst(deal, count=1)
    select(deal.owner)
    bpy.ops.object.delete()
    assert bpy.ops.motion.clean_up() == {"FINISHED"}
    assert not any(obj.constraints for obj in cards)
    assert api.effects() == [burst] and burst.missing_inputs == ["Deal"]


def test_the_constraint_of_a_deleted_helper_is_cleaned_up():
    obj = mover()
    bpy.data.objects.remove(api.add_spring(obj).created[0])
    assert api.clean_up() == ['A deleted helper has left constraints on "Mover".']
    assert not obj.constraints


def test_clean_up_leaves_living_effects_and_the_users_duplicates(example):
    living = example.add(example.inputs())
    explosion = api.explode(cube("Source"))
    (copy,) = duplicate(explosion.created[-1])
    copy.animation_data_clear()
    copy.parent = None
    made = {obj.name for obj in living.created}
    bpy.data.objects.remove(explosion.owner)
    api.clean_up()
    assert made | {copy.name} <= set(bpy.data.objects.keys())
    assert api.effects() == [living] and np.isfinite(vertices(copy)).all()


def test_converted_objects_are_no_leftovers(example):
    example.add(example.inputs()).to_keyframes()
    assert leftovers.find(bpy.context.scene) == []
    assert all(map(is_plain, bpy.data.objects))
