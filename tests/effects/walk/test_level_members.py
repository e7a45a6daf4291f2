"""What counts as level: cutters, volumes and ignored objects do not, and collision proxies do."""

import bpy
import pytest
from levels import box, camera, floor, instanced
from scenery import empty, path, select

from motion_addon import api
from motion_addon.blender import compat
from motion_addon.effects.walk import level_motion
from motion_addon.effects.walk.live import LiveWalk


def walk(**settings):
    floor()
    return api.walk(camera(), inputs=[{"forward": 1}], duration=2, **settings)


def passes(effect):
    y = path(effect.owner, [49])[0, 1]
    assert y == pytest.approx(9, abs=2e-3) or y == pytest.approx(3.7, abs=2e-3)
    return y > 4


def block(name="Block"):
    return box((-0.5, 0.5), (4, 5), (-0.1, 2.2), name=name)


def grouped(obj):
    collection = bpy.data.collections.new("Group")
    bpy.context.scene.collection.children.link(collection)
    bpy.context.scene.collection.objects.unlink(obj)
    collection.objects.link(obj)
    return collection


def doorway(form="object"):
    wall, cutter = box((-9, 9), (4.4, 4.6), (0, 3)), block("Cutter")
    if form == "nodes":
        tree = bpy.data.node_groups.new("Cut", "GeometryNodeTree")
        for way in ("INPUT", "OUTPUT"):
            tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
        socket = tree.interface.new_socket("Cutter", socket_type="NodeSocketObject")
        kinds = "NodeGroupInput", "GeometryNodeObjectInfo", "GeometryNodeMeshBoolean"
        source, info, cut, out = map(tree.nodes.new, (*kinds, "NodeGroupOutput"))
        tree.links.new(source.outputs["Cutter"], info.inputs["Object"])
        tree.links.new(source.outputs["Geometry"], cut.inputs[0])
        tree.links.new(info.outputs["Geometry"], cut.inputs[1])
        tree.links.new(cut.outputs[0], out.inputs[0])
        modifier = wall.modifiers.new("Doorway", "NODES")
        modifier.node_group = tree
        struct, name = compat.node_modifier_input(modifier, socket.identifier)
        if name == "value":
            struct.value = cutter
        else:
            struct[socket.identifier] = cutter
    else:
        modifier = wall.modifiers.new("Doorway", "BOOLEAN")
        if form == "collection":
            modifier.operand_type, modifier.collection = "COLLECTION", grouped(cutter)
        else:
            modifier.object = cutter
    return cutter


@pytest.mark.parametrize("form", ["object", "collection", "nodes"])
def test_a_cutter_blocks_only_while_it_is_shown_as_a_solid(form):
    cutter = doorway(form)
    effect = walk()
    assert not passes(effect)
    cutter.display_type = "WIRE"
    assert api.bake_all() == [effect] and passes(effect)
    cutter.display_type, cutter.hide_render = "SOLID", True
    assert passes(effect.bake())


def test_a_take_from_before_the_setting_keeps_its_cutters():
    doorway().hide_render = True
    effect = walk()
    effect.created[0].motion_effect.walk.property_unset("ignore_cutters")
    assert api.bake_all() == [effect] and not passes(effect)


def test_an_invisible_proxy_blocks():
    proxy = block()
    proxy.display_type, proxy.hide_render = "WIRE", True
    assert not passes(walk())


@pytest.mark.parametrize("is_instance", [False, True])
def test_fog_does_not_block_but_glass_with_a_volume_does(is_instance):
    fog, material = block(), bpy.data.materials.new("Fog")
    fog.data.materials.append(material)
    if is_instance:
        instanced(fog)
    tree = compat.shader_nodes(material)
    output = tree.get_output_node("ALL")
    tree.links.new(tree.nodes.new("ShaderNodeVolumeScatter").outputs[0], output.inputs["Volume"])
    effect = walk()
    assert not passes(effect)
    tree.links.remove(output.inputs["Surface"].links[0])
    assert api.bake_all() == [effect] and passes(effect)


def test_a_door_that_the_walker_sets_off_opens_for_it():
    door = block()
    effect = walk(moving_level=True)
    api.animate_out([door], offset=(0, 0, 3), trigger=effect.owner, reach=5)
    api.bake_all()
    assert passes(effect) and path(door, [49])[0, 2] == pytest.approx(3, abs=1e-3)
    assert not any(other.is_stale for other in api.effects())


def test_a_pane_that_the_walker_shatters_lets_it_through():
    pane = block()
    effect = walk(moving_level=True)
    broken = api.shatter(pane, cells=4, impact=empty(parent=effect.owner), duration=1)
    api.bake_all()
    assert passes(effect) and broken.report["break_frame"] is not None
    assert not any(other.is_stale for other in api.effects())


def test_a_lawn_of_hair_does_not_count_as_deforming(monkeypatch):
    monkeypatch.setattr(level_motion, "MAX_VERTEX_FRAMES", 1)
    lawn = box((5, 6), (5, 6), (0, 1))
    lawn.modifiers.new("Grass", "PARTICLE_SYSTEM").particle_system.settings.type = "HAIR"
    assert passes(walk(moving_level=True))


def test_ignored_objects_their_children_and_collections_are_passed_through():
    curtain = block()
    curtain.parent = rail = empty("Rail")
    effect = walk(ignore=[rail])
    curtain.location.x = 0.1
    assert not effect.is_stale and passes(effect)
    assert not passes(effect.update(ignore=[]))
    assert passes(effect.update(ignore_collections=[grouped(curtain)]))
    with pytest.raises(api.MotionError, match=r"ignore\[0\] must be an object"):
        effect.update(ignore=["Curtain"])


def test_the_button_ignores_the_selection_and_a_new_recording_keeps_the_list(scene):
    curtain, plant = block(), box((5, 6), (5, 6), (0, 1))
    effect = walk()
    select(effect.owner)
    with pytest.raises(RuntimeError, match="Select what"):
        bpy.ops.motion.walk_ignore(effect_id=effect.id)
    select(curtain, plant, effect.owner)
    bpy.ops.motion.walk_ignore(effect_id=effect.id)
    assert passes(effect)
    bpy.data.objects.remove(plant)
    assert LiveWalk(scene, effect.owner, 1, "GAME").take_settings()["ignore"] == (curtain,)
