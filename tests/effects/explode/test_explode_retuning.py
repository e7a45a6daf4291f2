"""What a user builds on the pieces survives a bake."""

import bpy
import numpy as np
import pytest
from explosions import (
    OUTPUTS,
    all_vertices,
    cancel_at_the_end,
    corners,
    decorated_sphere,
    grid,
    losses,
    piece_at,
    pieces_of,
    set_progress,
)
from numpy.testing import assert_allclose
from scenery import (
    assign,
    cube,
    empty,
    evaluated,
    go,
    joints,
    key,
    matrix,
    play,
    reload,
    select,
    snapshot,
    vertices,
)

from motion_addon import api
from motion_addon.framework import lifecycle
from motion_addon.framework.storage import record

RETUNINGS = [
    {"ease": "SPRING"},
    {"shrink": 0.5, "sweep": "AXIS"},
    {"thickness": 0.1, "gravity": 2, "use_floor": True, "floor_height": -3},
    {"ease": "LINEAR", "shrink": 0, "sweep": "NONE", "gravity": 0},
    {"thickness": 0, "seed": 4},
]


def paint_by_position(obj):
    """A colour that tells where on the source each corner is."""
    colours = np.c_[corners(obj), np.ones(len(obj.data.loops))]
    layer = obj.data.color_attributes.new("Paint", "FLOAT_COLOR", "CORNER")
    layer.data.foreach_set("color", colours.ravel())


def test_pieces_stay_the_same_objects_and_move_as_new_ones_would():
    effect = api.explode(cube(scale=(1, 2, 1)), animate=False)
    pieces, settings = pieces_of(effect), {}
    top = assign(piece_at(effect, (0, 0, 1)), name='Lid "中"')
    top.modifiers.new("Mine", "WEIGHTED_NORMAL")
    top.constraints.new("LIMIT_SCALE")
    label = empty(location=(0, 0, 1), parent=top)
    for changes in RETUNINGS:
        settings |= changes
        assert pieces_of(effect.update(**changes)) == pieces
        assert (effect.is_stale, effect.notes) == (False, [])
        fresh = api.explode(cube(scale=(1, 2, 1)), animate=False, **settings)
        assert_allclose(all_vertices(effect, 0.6), all_vertices(fresh, 0.6), atol=1e-5)
        assert sorted(top.keys()) == sorted(pieces_of(fresh)[0].keys())
        fresh.remove()
    assert (top.name, len(top.modifiers), label.parent) == ('Lid "中"', 1, top)
    assert top.constraints[-1].type == "LIMIT_SCALE"
    assert all(mesh.users for mesh in bpy.data.meshes)


@pytest.mark.parametrize("output", OUTPUTS)
def test_materials_paint_weights_and_shape_keys_survive_a_new_mesh(output):
    source = cube()
    source.data.materials.append(bpy.data.materials.new("Source's"))
    effect = api.explode(source, output=output, animate=False)
    piece = pieces_of(effect)[0]
    piece.data.materials[0] = mine = bpy.data.materials.new("Mine")
    paint_by_position(piece)
    piece.vertex_groups.new(name="Soft").add(range(len(piece.data.vertices)), 0.25, "REPLACE")
    if not piece.data.shape_keys:
        piece.shape_key_add()
    lifted = piece.shape_key_add(name="Lifted", from_mix=False)
    for point in lifted.data:
        point.co.z += 2
    key(lifted, "value", {1: 0, 11: 1}, "LINEAR")
    outer = len(piece.data.loops)
    for changes in ({"thickness": 0.1}, {"thickness": 0.2, "ease": "OUT"}, {"thickness": 0}):
        assert effect.update(**changes).notes == []
        assert piece.material_slots[0].material == mine
        colours = np.array([item.color[:3] for item in piece.data.color_attributes["Paint"].data])
        on_surface = np.isclose(corners(piece), colours, atol=1e-5).all(axis=1)
        assert on_surface.sum() >= outer
        assert {vertex.groups[0].weight for vertex in piece.data.vertices} == {0.25}
        before, after = play(vertices, piece, [1, 6])
        assert_allclose(after - before, np.broadcast_to((0, 0, 1), before.shape), atol=1e-5)


@pytest.mark.parametrize("output", OUTPUTS)
def test_what_the_user_has_not_changed_follows_the_source(output):
    source = decorated_sphere()
    source.data.color_attributes.new("Bytes", "BYTE_COLOR", "CORNER").data[5].color = (0.1,) * 4
    effect = api.explode(source, output=output, pieces="CLUSTERS", clusters=3)
    source.data.materials[0] = source.data.materials[1] = other = bpy.data.materials.new("Other")
    for name in ("Paint", "Bytes"):
        for item in source.data.color_attributes[name].data:
            item.color = (1, 0, 0, 1)
    for piece in pieces_of(effect.bake()):
        assert {slot.material for slot in piece.material_slots} == {other}
        for name in ("Paint", "Bytes"):
            assert {item.color[:] for item in piece.data.attributes[name].data} == {(1, 0, 0, 1)}
    assert losses(effect.update(clusters=2)) == losses(effect.update(output="SINGLE")) == []


def test_a_part_added_to_an_assembly_leaves_the_others_pieces_alone():
    parts = [cube(location=(x, 0, 0)) for x in (0, 3, 6)]
    effect = api.explode(parts[:2], animate=False)
    pieces = pieces_of(effect)
    label = empty(location=(0, 0, 1), parent=pieces[1])
    assert pieces_of(effect.update(others=[parts[2], parts[1]]))[::2] == pieces
    effect.update(others=parts[2:])
    assert label.parent == parts[1]
    assert_allclose(matrix(label)[:3, 3], (3, 0, 1), atol=1e-6)
    assert_allclose(np.abs(all_vertices(effect.update(others=[]))), 1, atol=1e-6)


@pytest.mark.parametrize(
    "changes",
    [{"pieces": "CLUSTERS", "clusters": 2}, {"pieces": "TRIANGLES"}, {"output": "SINGLE"}],
    ids=str,
)
def test_attachments_pass_to_the_piece_at_their_place_and_stay_where_they_were(changes):
    source = grid(3, location=(1, 2, 3), rotation_euler=(0.4, 0, 1), scale=(2, 1, 1))
    effect = api.explode(source, frame_end=9)
    attached = []
    for piece in pieces_of(effect):
        child, held, copier = empty(location=(0, 0, 0.1), parent=piece), empty(), empty()
        held.constraints.new("CHILD_OF").target = piece
        copier.constraints.new("COPY_LOCATION").target = piece
        attached += [child, held, copier]
    rope = api.add_hose((6, 2, 3), pieces_of(effect)[0], mode="ROPE", frame_end=3, length=8)
    rest, end = [matrix(obj) for obj in attached], joints(rope.owner)[-1]
    before = snapshot()
    go(5)
    cancel_at_the_end(effect, **changes)
    go(1)
    assert snapshot() == before
    assert_allclose([matrix(obj) for obj in attached], rest, atol=1e-5)
    go(5)
    assert effect.update(**changes).notes == []
    api.bake_all()
    go(1)
    assert_allclose([matrix(obj) for obj in attached], rest, atol=1e-5)
    assert_allclose(joints(rope.owner)[-1], end, atol=1e-3)
    assert not effect.is_stale
    for child in attached[::3]:
        assert child.parent in pieces_of(effect)
        assert np.linalg.norm(vertices(child.parent) - matrix(child)[:3, 3], axis=1).min() < 0.8


@pytest.mark.parametrize("changes", [*RETUNINGS[:3], {"only_selected": True}], ids=str)
def test_a_cancelled_retuning_changes_nothing(changes):
    source = cube()
    source.data.polygons[0].select = source.data.polygons[1].select = False
    effect = api.explode(source, ease="OUT", shrink=0.1)
    flight, before = play(all_vertices, effect, [1, 20]), snapshot()
    cancel_at_the_end(effect, **changes)
    assert snapshot() == before
    assert_allclose(play(all_vertices, effect, [1, 20]), flight, atol=1e-6)
    assert not effect.is_stale


def test_a_loss_stops_auto_update_and_is_noted_by_a_script(scene):
    effect = api.explode(cube())
    pieces = pieces_of(effect)
    pieces[3].modifiers.new("Mine", "BEVEL")
    pieces[4].modifiers.new("Mine", "BEVEL")
    changes = {"pieces": "LOOSE"}
    with pytest.raises(api.MotionError, match="would discard"):
        list(lifecycle.update(record.load(effect.owner, scene), changes, keeps_work=True))
    assert pieces_of(effect) == pieces
    (survivor,) = pieces_of(effect.update(**changes))
    assert (len(survivor.modifiers), len(losses(effect))) == (1, 1)


def test_an_edited_vertex_stays_until_the_shape_must_change():
    effect = api.explode(cube(), animate=False)
    piece = pieces_of(effect)[0]
    piece.data.vertices[0].co.z += 0.3
    edited = vertices(piece)
    assert not effect.is_stale
    assert_allclose(vertices(pieces_of(effect.update(ease="OUT"))[0]), edited, atol=1e-6)
    assert piece.name in losses(effect.update(thickness=0.1))[0]


@pytest.mark.parametrize("output", OUTPUTS)
def test_colour_and_ray_visibility_follow_the_source_unless_the_piece_has_its_own(output):
    parts = [cube(), cube(location=(3, 0, 0))]
    effect = api.explode(parts, output=output)
    first, second = pieces_of(effect)
    second.color = (0, 1, 0, 1)
    for part in parts:
        assign(part, color=(1, 0, 0, 1), visible_shadow=False)
    assert api.bake_all() == [effect]
    assert (first.color[:], second.color[:]) == ((1, 0, 0, 1), (0, 1, 0, 1))
    assert not (first.visible_shadow or second.visible_shadow)


@pytest.mark.parametrize("is_attached_first", [True, False])
def test_what_hangs_on_a_part_flies_with_it_and_returns(is_attached_first, tmp_path):
    base = cube("Base")
    plug = cube("Plug", location=(4, 0, 0), rotation_euler=(0, 0, 1), scale=(1, 0.5, 2))
    for vertex in plug.data.vertices:
        vertex.co.z += 1
    settings = {"frame_end": 5, "distance": 2, "direction": "LAYERS", "axis": "X"}
    effect = None if is_attached_first else api.explode([base, plug], **settings)
    label = key(empty("Label", parent=plug), "location", {1: (0, 0, 1), 5: (0, 0, 2)})
    rope = api.add_hose((9, 0, 0), plug, mode="ROPE", frame_end=5, length=7)
    curve = api.add_curve([(0, 5, 0), plug])
    effect = effect or api.explode([base, plug], **settings)
    assert effect.is_stale != is_attached_first
    effect.bake()
    api.bake_all()
    reload(tmp_path)
    by_id = {e.id: e for e in api.effects()}
    effect, rope, curve = (by_id[e.id] for e in (effect, rope, curve))
    label, plug = bpy.data.objects["Label"], bpy.data.objects["Plug"]
    assert not any(e.is_stale for e in api.effects())
    go(5)
    assert_allclose(matrix(label)[:3, 3], (6, 0, 4), atol=1e-5)
    assert_allclose(joints(rope.owner)[-1], (6, 0, 0), atol=2e-3)
    assert_allclose(vertices(curve.owner)[-1], (6, 0, 0), atol=0.1)
    assert effect.notes == []
    assert "Label" in effect.update(pieces="FACES").notes[0]
    assert label.parent == plug
    on_piece = empty(location=(0, 0, 1), parent=pieces_of(effect.update(pieces="OBJECTS"))[1])
    effect.remove()
    assert (label.parent, on_piece.parent, rope.settings.target) == (plug, plug, plug)
    assert_allclose(matrix(label)[:3, 3], (4, 0, 4), atol=1e-5)
    assert_allclose(matrix(on_piece)[:3, 3], (4, 0, 3), atol=1e-5)
    assert not [obj for obj in bpy.data.objects if "Piece" in obj.name or "Plug " in obj.name]


def test_a_part_that_carries_another_or_the_centre_makes_no_cycle():
    base = cube()
    holder = empty(parent=base)
    lid, centre = cube(location=(4, 0, 0), parent=holder), empty(location=(2, 0, 0), parent=base)
    effect = api.explode([base, lid], centre=centre, distance=1, animate=False)
    assert (holder.parent, centre.parent, effect.is_stale) == (base, base, False)
    set_progress(effect, 1.0)
    assert_allclose([matrix(piece)[0, 3] for piece in pieces_of(effect)], [-1, 5], atol=1e-5)


def test_attachments_go_on_flying_after_convert_to_keyframes():
    parts = [cube(), cube(location=(4, 0, 0))]
    label = empty(parent=parts[1])
    api.explode(parts, distance=2, frame_end=5).to_keyframes()
    go(5)
    assert_allclose(matrix(label)[:3, 3], (6, 0, 0), atol=1e-4)
    assert not [name for obj in bpy.data.objects for name in obj.keys() if "motion" in name]  # noqa: SIM118
    assert api.clean_up() == []


@pytest.mark.parametrize("output", OUTPUTS)
def test_node_instances_explode_too(output):
    source, bolt = decorated_sphere(), cube("Bolt", location=(9, 9, 9))
    assign(source, scale=(1, 1, 1), rotation_euler=(0, 0, 0))
    bolt.data.materials.append(bpy.data.materials.new("Steel"))
    normals = np.array([n.vector for n in evaluated(source).data.corner_normals])
    tree = bpy.data.node_groups.new("Bolts", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", "GeometryNodeObjectInfo", "GeometryNodeTransform"
    start, info, move = map(tree.nodes.new, kinds)
    join, end = map(tree.nodes.new, ("GeometryNodeJoinGeometry", "NodeGroupOutput"))
    info.inputs["Object"].default_value, info.inputs["As Instance"].default_value = bolt, True
    move.inputs["Translation"].default_value = (5, 0, 0)
    for first, second in ((info, move), (move, join), (start, join), (join, end)):
        tree.links.new(first.outputs["Geometry"], second.inputs[0])
    source.modifiers.new("Bolts", "NODES").node_group = tree
    select()
    before = snapshot()
    effect = api.explode(source, pieces="LOOSE", output=output)
    assert effect.report["pieces"] == 2
    assert all_vertices(effect)[:, 0].max() == pytest.approx(6)
    last = pieces_of(effect)[-1]
    assert last.material_slots[last.data.polygons[-1].material_index].name == "Steel"
    kept = np.array([n.vector for n in evaluated(pieces_of(effect)[0]).data.corner_normals])
    assert_allclose(kept[: len(normals)], normals, atol=0.01)
    bolt.data.vertices[0].co.x = 3
    assert api.bake_all() == [effect]
    assert all_vertices(effect)[:, 0].max() == pytest.approx(8)
    bolt.data.vertices[0].co.x = -1
    effect.remove()
    assert snapshot() == before
