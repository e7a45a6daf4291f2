import bpy
import pytest
from scenery import cube, evaluated, go, key, reload, rendered, select, snapshot, vertices

from motion_addon import api


def visible_meshes():
    go(bpy.context.scene.frame_current)
    return {obj for obj in bpy.data.objects if obj.type == "MESH" and obj.visible_get()}


@pytest.mark.parametrize("is_keyed", [False, True])
def test_the_source_is_edited_in_the_viewport_while_the_pieces_render(is_keyed, tmp_path):
    source = key(cube(), "hide_viewport", {1: False}) if is_keyed else cube()
    effect = api.explode(source)
    before = rendered([1, 20])
    select(effect.owner)
    bpy.ops.motion.edit_source()
    assert (visible_meshes(), bpy.context.selected_objects) == ({source}, [source])
    reload(tmp_path)
    source = bpy.data.objects["Cube"]
    assert rendered([1, 20]) == before and not effect.is_stale
    effect.update(pieces="TRIANGLES")
    assert visible_meshes() == {source} and evaluated(source).hide_render
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.transform.resize(value=(2, 2, 2))
    bpy.ops.motion.finish_source()
    assert (bpy.context.mode, bpy.context.active_object) == ("OBJECT", effect.owner)
    assert visible_meshes() == set(effect.created[1:]) and not effect.is_stale
    assert abs(vertices(effect.created[1])).max() == pytest.approx(2)


def test_the_way_back_is_found_from_a_member_of_an_exploded_collection(scene):
    parts = bpy.data.collections.new("Parts")
    scene.collection.children.link(parts)
    for obj in (cube(), cube("Other", location=(3, 0, 0))):
        parts.objects.link(obj)
    effect = api.explode(parts)
    select(effect.owner)
    before = snapshot()
    bpy.ops.motion.edit_source()
    assert visible_meshes() == set(parts.objects)
    bpy.ops.motion.finish_source()
    assert snapshot() == before


@pytest.mark.parametrize("end", ["remove", "to_keyframes", "mute"])
def test_editing_ends_with_the_effect(end):
    source = cube()
    effect = api.explode(source)
    pieces = set(effect.created[1:])
    bpy.ops.motion.edit_source(effect_id=effect.id)
    getattr(bpy.ops.motion, end)()
    assert visible_meshes() == (pieces if end == "to_keyframes" else {source})
    if end == "mute":
        effect.muted = False
        assert visible_meshes() == pieces
