"""Blender's own operators, used on an explosion's source, owner and pieces."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from explosions import OUTPUTS, all_vertices, losses, pieces_of
from numpy.testing import assert_allclose
from scenery import assign, cube, empty, go, key, matrix, play, select, snapshot, vertices

from motion_addon import api

FRAMES = [1, 20]


def explosion(output, **settings):
    source = cube(location=(3, 0, 1), rotation_euler=(0.3, 0.2, 1), scale=(1, 2, 0.5))
    return api.explode(source, output=output, thickness=0.1, shrink=0.2, **settings)


def on_pieces(operator, **options):
    def run(effect):
        select(*pieces_of(effect))
        operator(**options)

    return run


def delete_drivers(effect):
    for piece in pieces_of(effect):
        piece.animation_data_clear()


def delete_progress(effect):
    del effect.owner["progress"]
    effect.owner.update_tag()
    go(7)


def unparent_owner(effect):
    select(effect.owner)
    bpy.ops.object.parent_clear()


def delete_modifiers_and_constraints(effect):
    for piece in pieces_of(effect):
        piece.modifiers.clear()
        piece.constraints.clear()


def unlink_collections(effect):
    for collection in bpy.data.collections:
        bpy.context.scene.collection.children.unlink(collection)


DAMAGE = {
    "unlink the collection": unlink_collections,
    "apply all": on_pieces(bpy.ops.object.transform_apply),
    "apply location": on_pieces(bpy.ops.object.transform_apply, rotation=False, scale=False),
    "convert": on_pieces(bpy.ops.object.convert, target="MESH"),
    "convert to curve": on_pieces(bpy.ops.object.convert, target="CURVE"),
    "clear parent": on_pieces(bpy.ops.object.parent_clear),
    "clear parent inverse": on_pieces(bpy.ops.object.parent_clear, type="CLEAR_INVERSE"),
    "delete": on_pieces(bpy.ops.object.delete),
    "delete drivers": delete_drivers,
    "delete progress": delete_progress,
    "delete modifiers and constraints": delete_modifiers_and_constraints,
    "unparent owner": unparent_owner,
}


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("name", DAMAGE)
def test_damage_is_harmless_or_stale_and_repaired(output, name):
    effect = explosion(output)
    flight = play(all_vertices, effect, FRAMES)
    go(10)
    DAMAGE[name](effect)
    api.bake_all()
    assert not effect.is_stale
    assert_allclose(play(all_vertices, effect, FRAMES), flight, atol=1e-4)
    effect.remove()


@pytest.mark.parametrize("output", OUTPUTS)
def test_applying_the_sources_transform_leaves_the_pieces_on_it(output):
    effect = explosion(output)
    source, whole = effect.settings.obj, all_vertices(effect)
    source.hide_viewport = False
    select(source)
    bpy.ops.object.transform_apply()
    assert api.bake_all() == [effect]
    assert_allclose(all_vertices(effect), whole, atol=1e-5)


def test_a_child_of_a_piece_is_in_place_after_apply_transforms_is_repaired():
    effect = explosion("OBJECTS")
    label = empty(location=(0, 0, 1), parent=pieces_of(effect)[0])
    before = play(matrix, label, FRAMES)
    go(10)
    DAMAGE["apply all"](effect)
    assert effect.bake().notes == []
    assert_allclose(play(matrix, label, FRAMES), before, atol=1e-4)


@pytest.mark.parametrize("removes", [True, False])
def test_a_deleted_piece_stays_deleted(removes):
    effect = api.explode(cube())
    select(piece := pieces_of(effect)[2])
    bpy.data.objects.remove(piece) if removes else bpy.ops.object.delete()
    assert not effect.is_stale
    assert len(pieces_of(effect.update(thickness=0.1, ease="OUT"))) == 5
    assert not effect.is_stale


def test_joined_pieces_fly_as_one_and_come_apart_when_their_mesh_is_rebuilt():
    effect = api.explode(cube())
    select(*pieces_of(effect)[:2])
    bpy.ops.object.join()
    assert not effect.is_stale
    assert len(losses(effect.update(thickness=0.1))) == 1
    assert len(pieces_of(effect)) == 6


def test_a_keyed_channel_is_the_users_and_an_edited_driver_is_a_loss():
    effect = api.explode(cube())
    keyed, edited, *_ = pieces_of(effect)
    keyed.driver_remove("location")
    key(keyed, "location", {1: (0, 0, 0), 9: (0, 0, 7)})
    edited.animation_data.drivers[0].driver.expression = "5"
    assert effect.is_stale
    (loss,) = losses(effect.update(ease="OUT"))
    assert (edited.name in loss, keyed.name in loss, effect.is_stale) == (True, False, False)
    go(9)
    assert_allclose(matrix(keyed)[:3, 3], (0, 0, 7))


@pytest.mark.parametrize("output", OUTPUTS)
def test_a_mesh_in_edit_mode_is_not_replaced(output):
    effect = api.explode(cube(), output=output)
    select(pieces_of(effect)[0])
    bpy.ops.object.mode_set(mode="EDIT")
    assert not effect.is_stale
    with pytest.raises(api.MotionError, match="Object Mode"):
        effect.update(thickness=0.1)
    bpy.ops.object.mode_set(mode="OBJECT")
    assert not effect.is_stale


@pytest.mark.parametrize("output", OUTPUTS)
def test_the_owner_carries_the_pieces(output):
    effect = explosion(output)
    before, points = matrix(effect.owner), all_vertices(effect)
    assign(effect.owner, location=(1, 2, 3), rotation_euler=(1, 0, 0), scale=(2, 2, 2))
    change = matrix(effect.owner) @ np.linalg.inv(before)
    assert not effect.is_stale
    expected = points @ change[:3, :3].T + change[:3, 3]
    assert_allclose(all_vertices(effect), expected, atol=1e-4)
    assert_allclose(all_vertices(effect.update(ease="OUT")), expected, atol=1e-4)


@pytest.mark.parametrize("output", OUTPUTS)
def test_moving_the_owner_together_with_the_pieces_moves_them_once(output):
    effect = api.explode(cube(), output=output)
    points = all_vertices(effect)
    select(*effect.created)
    bpy.ops.transform.resize(value=(2, 2, 2), center_override=(0, 0, 0))
    bpy.ops.transform.rotate(value=np.pi, orient_axis="Z", center_override=(0, 0, 0))
    bpy.ops.transform.translate(value=(0, 0, 3))
    assert_allclose(all_vertices(effect), points * (-2, -2, 2) + (0, 0, 3), atol=1e-5)
    assert not effect.is_stale


def test_edits_of_a_single_mesh_and_of_its_nodes_are_losses():
    effect = api.explode(cube(scale=(1, 2, 3)), output="SINGLE")
    (obj,) = pieces_of(effect)
    DAMAGE["apply all"](effect)
    assert (effect.is_stale, effect.bake().notes) == (True, [])
    obj.data.vertices[3].co.z += 1
    obj.modifiers[0].node_group.nodes.new("ShaderNodeMath")
    assert (effect.is_stale, len(losses(effect.bake()))) == (True, 2)


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("how", ["Delete", "remove"])
def test_a_deleted_owner_leaves_the_pieces_in_place_and_clean_up_shows_the_source(output, how):
    source = cube(location=(3, 0, 1), rotation_euler=(0.3, 0.2, 1), scale=(1, 2, 0.5))
    select()
    before = snapshot()
    effect = api.explode(source, output=output)
    piece = pieces_of(effect)[0]
    flight = play(vertices, piece, FRAMES)
    select(effect.owner)
    if how == "Delete":
        bpy.ops.object.delete()
        assert_allclose(play(vertices, piece, FRAMES), flight, atol=1e-5)
    else:
        action = effect.owner.animation_data.action
        bpy.data.batch_remove([effect.owner, action])
        assert_allclose(play(vertices, piece, FRAMES), flight[[0, 0]], atol=1e-5)
    assert api.effects() == []
    assert api.clean_up()
    select()
    assert snapshot() == before


def test_a_single_mesh_plays_where_its_modifiers_drivers_cannot_be_followed():
    """As in Blender 4, which does not know the paths that Blender 5 saves."""
    effect = explosion("SINGLE")
    flight = play(all_vertices, effect, FRAMES)
    for curve in pieces_of(effect)[0].animation_data.drivers:
        curve.data_path += ".of_a_later_version"
    assert_allclose(play(all_vertices, effect, FRAMES), flight, atol=1e-6)
    assert not effect.is_stale


@pytest.mark.parametrize("changes", [{}, {"ease": "OUT", "thickness": 0.1}], ids=str)
def test_pieces_from_format_1_keep_the_users_work(changes):
    data = Path(__file__).parents[2] / "data"
    bpy.ops.wm.open_mainfile(filepath=str(data / "format_1_explosions.blend"))
    (effect,) = (effect for effect in api.effects() if effect.settings.is_assembly)
    pieces = pieces_of(effect)
    pieces[0].data.materials.append(mine := bpy.data.materials.new("Mine"))
    pieces[0].data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    label = empty(location=(0, 0, 1), parent=pieces[1])
    ends = play(matrix, label, [1, 11])
    go(6)
    assert pieces_of(effect.update(**changes)) == pieces
    assert (pieces[0].active_material, effect.notes, effect.is_stale) == (mine, [], False)
    assert "Paint" in pieces[0].data.color_attributes
    assert_allclose(play(matrix, label, [1, 11]), ends, atol=1e-5)
