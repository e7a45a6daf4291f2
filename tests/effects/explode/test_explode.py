import bpy
import numpy as np
import pytest
from explosions import (
    OUTPUTS,
    all_vertices,
    corners,
    grid,
    mesh_object,
    pieces_of,
    set_progress,
    text,
    world_normals,
)
from numpy.testing import assert_allclose
from scenery import (
    assign,
    cube,
    curves_in,
    duplicate,
    empty,
    evaluated,
    go,
    key,
    matrix,
    play,
    select,
    snapshot,
    vertices,
)

from motion_addon import api


@pytest.mark.parametrize("scale", [(1, 1, 1), (3, 0.5, 1), (-1, 2, 1)])
def test_each_face_stands_where_it_was_and_leaves_rigidly_along_its_normal(scale):
    source = cube(scale=scale, location=(1, 2, 3), rotation_euler=(0.5, 0.2, 1))
    faces, normals = corners(source).reshape(6, 4, 3), world_normals(source)[::4]
    effect = api.explode(source, animate=False, distance=2, randomness=0)
    pieces = pieces_of(effect)
    assert_allclose([corners(piece) for piece in pieces], faces, atol=1e-5)
    set_progress(effect, 0.4)
    centres = np.array([matrix(piece)[:3, 3] for piece in pieces])
    assert_allclose(centres, faces.mean(axis=1) + 0.8 * normals, atol=1e-5)
    moved = np.array([corners(piece) for piece in pieces]) - centres[:, None]
    still = faces - faces.mean(axis=1, keepdims=True)
    assert_allclose(moved @ moved.swapaxes(1, 2), still @ still.swapaxes(1, 2), atol=1e-4)
    assert np.abs(moved - still).max() > 0.5


def test_triangles_of_the_evaluated_mesh():
    source = cube()
    source.modifiers.new("Array", "ARRAY")
    pieces = pieces_of(api.explode(source, pieces="TRIANGLES"))
    assert [len(piece.data.vertices) for piece in pieces] == [3] * 24
    assert sum(piece.data.polygons[0].area for piece in pieces) == pytest.approx(48)
    assert not any(piece.data.validate() for piece in pieces)


def test_progress_is_keyed_within_the_range_and_the_users_own_keys_are_kept(scene):
    scene.frame_start, scene.frame_end = 101, 130
    effect = api.explode(cube())
    progress = play(lambda obj: obj["progress"], effect.owner, [101, 115.5, 130])
    assert_allclose(progress, [0, 0.75, 1], atol=1e-5)
    effect.owner["progress"] = 0.1
    effect.owner.keyframe_insert('["progress"]', frame=115)
    effect.update(seed=4)
    assert play(lambda obj: obj["progress"], effect.owner, [115])[0] == pytest.approx(0.1)
    assert effect.settings.output == "OBJECTS"


def test_the_seed_decides_and_retuning_keeps_the_pieces():
    effect = api.explode(cube(), seed=1)
    pieces = pieces_of(effect)
    go(20)
    first = [matrix(piece) for piece in pieces]
    effect.update(seed=2)
    assert not np.allclose([matrix(piece) for piece in pieces], first, atol=0.01)
    effect.update(seed=1)
    assert_allclose([matrix(piece) for piece in pieces], first, atol=1e-6)


def test_the_pieces_ride_on_the_source_and_follow_edits_to_it():
    source = cube()
    effect = api.explode(source, animate=False)
    key(source, "location", {1: (0, 0, 0), 11: (10, 0, 0)}, "LINEAR")
    go(6)
    assert_allclose(
        np.mean([corners(p) for p in pieces_of(effect)], axis=(0, 1)), (5, 0, 0), atol=1e-5
    )
    assert not effect.is_stale
    source.modifiers.new("Subdivision", "SUBSURF")
    assert api.bake_all() == [effect]
    assert len(pieces_of(effect)) == len(bpy.data.meshes) - 1 == 24


@pytest.mark.parametrize("how", ["keys", "driver", "keys afterwards"])
def test_animated_visibility_cannot_show_the_source(how):
    source = cube()
    if how == "keys":
        key(source, "hide_render", {1: False, 10: True, 20: False}, "CONSTANT")
    elif how == "driver":
        source.driver_add("hide_render").driver.expression = "frame > 10"
    before = snapshot()
    effect = api.explode(source)
    if how == "keys afterwards":
        key(source, "hide_render", {1: False}, "CONSTANT")
        assert api.bake_all() == [effect]
    assert play(lambda obj: obj.hide_render, source, [1, 15, 25]).all()
    effect.remove()
    go(1)
    assert not source.hide_render
    assert how == "keys afterwards" or snapshot() == before


def test_the_source_returns_with_the_last_of_its_explosions():
    source = cube()
    before = snapshot()
    first, second = api.explode(source), api.explode(source, seed=1)
    first.remove()
    assert source.hide_render
    second.remove()
    assert snapshot() == before


def test_auto_picks_by_the_count_and_says_which():
    source = grid(44)
    effect = api.explode(source, pieces="CLUSTERS", clusters=3)
    assert (effect.settings.output, effect.report["pieces"]) == ("OBJECTS", 3)
    effect.update(pieces="TRIANGLES")
    assert (effect.settings.output, effect.report["pieces"]) == ("SINGLE", 2 * 44**2)
    assert len(effect.created) == 2


def test_too_many_objects_are_refused_before_any_work():
    job = api.add_in_steps("EXPLODE", obj=grid(142), output="OBJECTS")
    with pytest.raises(api.MotionError, match=r"20,164 pieces.*SINGLE"):
        next(job)


def test_switching_the_output_keeps_the_keys_and_leaves_nothing_behind():
    source = cube()
    before = snapshot()
    effect = api.explode(source, animate=False, thickness=0.1)
    for frame, value in ((1, 0.0), (9, 0.7)):
        effect.owner["progress"] = value
        effect.owner.keyframe_insert('["progress"]', frame=frame)
    action = effect.owner.animation_data.action
    first = play(all_vertices, effect, [1, 4.5, 9])
    for output in ("SINGLE", "SINGLE", "OBJECTS", "SINGLE"):
        assert_allclose(
            play(all_vertices, effect.update(output=output), [1, 4.5, 9]), first, atol=1e-5
        )
    assert [len(curve.keyframe_points) for curve in curves_in(action)] == [2]
    assert [m.name for m in pieces_of(effect)[0].modifiers] == ["Explode"]
    assert (len(bpy.data.node_groups), len(bpy.data.meshes), len(bpy.data.collections)) == (1, 2, 0)
    effect.remove()
    bpy.data.actions.remove(action)
    assert snapshot() == before


def test_the_single_mesh_keeps_the_users_modifiers_and_a_duplicate_has_its_own_progress():
    effect = api.explode(cube(), output="SINGLE", animate=False)
    (mesh,) = pieces_of(effect)
    mesh.modifiers.new("Mine", "TRIANGULATE")
    assert pieces_of(effect.update(pieces="LOOSE")) == [mesh]
    assert [m.name for m in mesh.modifiers] == ["Explode", "Mine"]
    duplicate(effect.owner, mesh)
    copy, whole = api.effects()[1], all_vertices(effect)
    assert np.abs(all_vertices(copy, 1.0) - whole).max() > 1
    assert_allclose(all_vertices(effect), whole)
    effect.remove()
    assert np.abs(all_vertices(copy) - whole).max() > 1


@pytest.mark.parametrize("output", OUTPUTS)
def test_a_new_word_makes_a_text_stale_and_an_update_keeps_the_keys(output):
    source = text("TIL")
    effect = api.explode(source, pieces="LOOSE", output=output)
    assert effect.report["pieces"] == 3
    effect.owner.keyframe_insert('["progress"]', frame=7)
    source.data.body = "TILES"
    assert api.bake_all() == [effect]
    assert effect.report["pieces"] == 5
    assert len(curves_in(effect.owner.animation_data.action)[0].keyframe_points) == 3


@pytest.mark.parametrize("output", OUTPUTS)
def test_a_deforming_source_is_frozen_and_its_parent_is_followed(output):
    parent = key(empty(), "location", {1: (0, 0, 0), 11: (0, 0, 10)}, "LINEAR")
    source = cube(parent=parent)
    source.shape_key_add()
    wide = source.shape_key_add()
    for point in wide.data:
        point.co.x *= 3
    key(wide, "value", {1: 0, 11: 1}, "LINEAR")
    effect = api.explode(source, output=output, animate=False, freeze_frame=6)
    points = play(all_vertices, effect, [1, 11])
    assert_allclose(points.max(axis=1), [(2, 1, 1), (2, 1, 11)], atol=1e-5)


def test_a_curve_needs_a_surface():
    bpy.ops.curve.primitive_bezier_curve_add()
    curve = assign(bpy.context.object)
    with pytest.raises(api.MotionError, match="no faces"):
        api.explode(curve)
    assign(curve.data, bevel_depth=0.1, bevel_resolution=0)
    assert api.explode(curve).report["pieces"] == 12 * 4


def test_a_nurbs_surface_explodes():
    bpy.ops.surface.primitive_nurbs_surface_torus_add()
    source = bpy.context.object
    points = vertices(source)
    pieces = all_vertices(api.explode(source, pieces="CLUSTERS", clusters=4))
    assert_allclose(np.ptp(pieces, axis=0), np.ptp(points, axis=0), atol=1e-5)


def test_a_whole_scene_is_no_source(scene):
    with pytest.raises(api.MotionError, match="cannot explode"):
        api.explode(scene.collection)


def test_loose_parts_and_materials_are_pieces():
    source = cube()
    assign(source.modifiers.new("Array", "ARRAY"), count=3, relative_offset_displace=(1, 0, 0))
    for name in "ABC":
        source.data.materials.append(bpy.data.materials.new(name))
    source.data.polygons[0].material_index = 2
    effect = api.explode(source, pieces="LOOSE")
    assert [(len(p.data.vertices), len(p.data.edges)) for p in pieces_of(effect)] == [(8, 12)] * 3
    assert_allclose([matrix(p)[0, 3] for p in pieces_of(effect)], [0, 2, 4], atol=1e-6)
    pieces = pieces_of(effect.update(pieces="MATERIALS"))
    assert [(len(p.data.polygons), p.material_slots.keys()) for p in pieces] == [
        (15, ["A"]),
        (3, ["C"]),
    ]


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("how", ["only_selected", "vertex_group"])
def test_only_the_chosen_faces_fly(output, how):
    source = cube()
    group = source.vertex_groups.new(name='Top "中"')

    def choose(height):
        for face in source.data.polygons:
            face.select = face.center.z == height
        for vertex in source.data.vertices:
            group.add([vertex.index], float(vertex.co.z == height), "REPLACE")

    choose(1)
    chosen = {how: how == "only_selected" or group.name}
    effect = api.explode(
        source, output=output, animate=False, spin=0, randomness=0, shrink=0.5, **chosen
    )
    points = all_vertices(effect, 1.0)
    assert_allclose(np.abs(points), [(0.5, 0.5, 3)] * 4 + [(1, 1, 1)] * 8, atol=1e-5)
    choose(-1)
    assert api.bake_all() == [effect]
    assert all_vertices(effect)[:, 2].min() == pytest.approx(-3)
    choose(5)
    with pytest.raises(api.MotionError, match="No face"):
        effect.bake()


@pytest.mark.parametrize("output", OUTPUTS)
def test_thickness_grows_inward_with_its_own_material(output):
    inner = bpy.data.materials.new("Inner")
    settings = {"thickness": 0.25, "inner_material": inner, "distance": 0, "spin": 0}
    effect = api.explode(cube(scale=(1, 2, 1)), output=output, animate=False, **settings)
    depths = np.unique(np.round((1, 2, 1) - np.abs(all_vertices(effect, 0.5)), 5))
    assert depths.tolist() == [0, 0.25]
    faces = [(p, face) for p in pieces_of(effect) for face in evaluated(p).data.polygons]
    names = [p.material_slots[face.material_index].name for p, face in faces]
    assert (names.count(""), names.count("Inner")) == (6, 30)
    volume = (
        sum(
            np.dot(matrix(p)[:3] @ (*f.center, 1), np.linalg.inv(matrix(p)[:3, :3]).T @ f.normal)
            * f.area
            * np.linalg.det(matrix(p))
            for p, f in faces
        )
        / 3
    )
    assert volume == pytest.approx(2 * 4 * 2 - 1.5 * 3.5 * 1.5, rel=1e-4)
    set_progress(effect, 0.0)
    areas = [face.area for p in pieces_of(effect) for face in evaluated(p).data.polygons]
    assert np.count_nonzero(np.array(areas) > 1e-9) == 6


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("pieces", ["FACES", "TRIANGLES", "LOOSE", "CLUSTERS"])
@pytest.mark.parametrize("thickness", [0, 0.1])
def test_concave_degenerate_and_non_manifold_geometry(output, pieces, thickness):
    outline = [(0, 0, 0), (2, 0, 0), (2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0)]
    others = [
        (1, -1, 0),
        (1, 0, 1),
        (5, 5, 5),
        (5, 5, 5),
        (5, 5, 5),
        (6, 5, 5),
        (9, 9, 9),
        (8, 8, 8),
    ]
    faces = [range(6), (1, 0, 6), (0, 1, 7), (8, 9, 10), (8, 11, 9)]
    source = mesh_object(outline + others, faces, [(0, 12)])
    settings = {
        "pieces": pieces,
        "clusters": 3,
        "thickness": thickness,
        "gravity": 3,
        "use_floor": True,
    }
    effect = api.explode(source, output=output, animate=False, **settings)
    assert sum(
        f.area for p in pieces_of(effect) for f in evaluated(p).data.polygons
    ) == pytest.approx(5)
    assert np.isfinite(all_vertices(effect, 0.6)).all()
    assert not any(piece.data.copy().validate() for piece in pieces_of(effect))


@pytest.mark.parametrize("output", OUTPUTS)
def test_an_assembly_spreads_and_each_part_follows_its_own_source(output):
    parts = [
        cube(location=(x, 0, 0), rotation_euler=(x, 0, 0), scale=(0.5,) * 3) for x in (0, 1, 4)
    ]
    key(parts[1], "location", {1: (1, 0, 0), 11: (1, 0, 7)})
    effect = api.explode(parts, output=output, animate=False, distance=6)
    set_progress(effect, 1.0)
    centres = play(all_vertices, effect, [11]).reshape(3, 8, 3).mean(axis=1)
    assert_allclose(centres, [(-6, 0, 0), (-2, 0, 7), (10, 0, 0)], atol=1e-5)
    assert all(part.hide_render for part in parts)
    effect.update(others=parts[1:2])
    assert [part.hide_render for part in parts] == [True, True, False]


def test_a_collection_is_an_assembly_whose_members_may_change(scene):
    kit = bpy.data.collections.new("Kit")
    scene.collection.children.link(kit)
    with pytest.raises(api.MotionError, match="nothing to explode"):
        api.explode(kit)
    parts = [cube(location=(x, 0, 0)) for x in (0, 3, 6)]
    for obj in (*parts[:2], empty(), cube("Cutter", hide_render=True)):
        kit.objects.link(obj)
    select()
    before = snapshot()
    effect = api.explode(kit)
    assert (effect.report["pieces"], effect.is_stale) == (2, False)
    kit.objects.link(parts[2])
    kit.objects.unlink(parts[0])
    assert api.bake_all() == [effect]
    assert [part.hide_render for part in parts] == [False, True, True]
    assert_allclose([matrix(piece)[0, 3] for piece in pieces_of(effect.update(distance=0))], [3, 6])
    kit.objects.unlink(parts[2])
    kit.objects.link(parts[0])
    effect.remove()
    assert snapshot() == before


@pytest.mark.parametrize("output", OUTPUTS)
def test_a_bake_keeps_an_unkeyed_progress(output):
    effect = api.explode(cube(), output=output)
    flown = all_vertices(effect, 0.3)
    for changes in ({"seed": 1}, {"shrink": 0.5}, {"seed": 0, "shrink": 0}):
        assert effect.update(**changes).owner["progress"] == pytest.approx(0.3)
    assert_allclose(all_vertices(effect), flown, atol=1e-6)
