from pathlib import Path

import bpy
import pytest
from rigs import tailed
from scenery import cube, mover, select

from motion_addon import api
from motion_addon.blender import compat
from motion_addon.effects.spring.ui.tools import relative_to_object


def pick(rig, pattern):
    select(rig)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="DESELECT")
    bpy.ops.object.select_pattern(pattern=pattern)


def test_one_click_springs_the_selected_bones():
    rig, names = tailed(4, {1: 0, 9: 1})
    pick(rig, "Nothing")
    with pytest.raises(RuntimeError, match="No bones are selected"):
        bpy.ops.motion.add_spring()
    pick(rig, "Tail*")
    bpy.ops.motion.add_spring(preset="ANTENNA", falloff=0.3)
    (effect,) = api.effects()
    settings = effect.settings
    assert (settings.bones, settings.bounce, settings.falloff) == (tuple(names), 0.85, 0.3)
    assert (bpy.context.mode, len(bpy.context.selected_pose_bones)) == ("POSE", 4)
    pick(rig, "Tail.[23]")
    bpy.ops.motion.spring_selected_bones()
    assert effect.settings.bones == tuple(names[2:])
    bpy.ops.motion.mute()
    assert effect.muted


def test_a_users_preset_is_saved_applied_and_deleted(tmp_path):
    first = api.add_spring(mover("First"), k=0.5, damping=0.8, gravity=2)
    second = api.add_spring(mover("Second"), frame_end=30)
    bpy.ops.motion.save_preset(name='My "Wobble"', effect_id=first.id)
    (file,) = Path(bpy.utils.preset_paths("motion_addon/spring")[0]).glob("*.py")
    bpy.ops.motion.apply_preset(filepath=str(file), effect_id=second.id)
    settings = second.settings
    assert (settings.model, settings.k, settings.gravity, settings.frame_end) == (
        "CLASSIC",
        0.5,
        2,
        30,
    )
    bpy.ops.motion.apply_preset(preset="CAMERA_LAG", effect_id=second.id)
    assert (second.settings.model, second.settings.bounce) == ("DAMPED", 0)
    bpy.ops.motion.save_preset(name=file.stem, remove_name=True)
    with pytest.raises(RuntimeError, match="cannot be read"):
        bpy.ops.motion.apply_preset(filepath=str(file), effect_id=second.id)


def test_the_blank_place_in_the_panel_adds_and_drops_a_collider():
    effect, box = api.add_spring(mover()), cube("Box", location=(0, 0, -5))

    def places():
        return [e for e in effect.created[0].motion_effect.inputs if e.setting == "colliders"]

    places()[0].object = box
    assert api.bake_all() == [effect]
    assert [entry.object for entry in places()] == [box, None]
    places()[0].object = None
    assert api.bake_all() == [effect]
    assert (effect.settings.colliders, len(places())) == ((), 1)


def test_a_clicked_number_is_reached_from_the_active_object_if_it_can_be():
    obj, material = cube(), bpy.data.materials.new("Paint")
    obj.data.materials.append(material)
    keys, tree = obj.shape_key_add().id_data, compat.shader_nodes(material)
    assert relative_to_object(obj, obj, '["a"]') == (obj, '["a"]')
    assert relative_to_object(obj, obj.data, '["a"]') == (obj, 'data["a"]')
    assert relative_to_object(obj, keys, "eval_time") == (obj, "data.shape_keys.eval_time")
    assert relative_to_object(obj, tree, "x") == (obj, "material_slots[0].material.node_tree.x")
    assert relative_to_object(None, tree, "x") == (material, "node_tree.x")
