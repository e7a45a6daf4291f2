import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scenery import assign, cube, evaluated, go, key, matrix, play, snapshot, vertices

from motion_addon import api
from motion_addon.blender.compat import shader_nodes


def pieces_of(effect):
    return [obj for obj in effect.created if obj.type == "MESH"]


def set_progress(effect, value):
    effect.owner["progress"] = value
    effect.owner.update_tag()


def corners(obj):
    return vertices(obj)[[loop.vertex_index for loop in evaluated(obj).data.loops]]


def world_normals(obj):
    normals = np.array([n.vector for n in evaluated(obj).data.corner_normals])
    normals = normals @ np.linalg.inv(matrix(obj)[:3, :3])
    return normals / np.linalg.norm(normals, axis=1, keepdims=True)


def decorated_sphere():
    bpy.ops.mesh.primitive_uv_sphere_add(segments=12, ring_count=6)
    obj = assign(bpy.context.object, scale=(1.4, 0.8, 1), rotation_euler=(0.3, 0.2, 0.1))
    mesh, random = obj.data, np.random.default_rng(1)
    mesh.polygons.foreach_set("use_smooth", [True] * len(mesh.polygons))
    mesh.polygons.foreach_set("material_index", np.arange(len(mesh.polygons), dtype=np.int32) % 2)
    mesh.uv_layers.new(name="Second").uv.foreach_set("vector", random.random(2 * len(mesh.loops)))
    mesh.uv_layers["Second"].active_render = True
    colours = mesh.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    colours.data.foreach_set("color", random.random(4 * len(mesh.vertices)))
    tilted = np.array([v.co for v in mesh.vertices]) + 0.3 * random.random((len(mesh.vertices), 3))
    mesh.normals_split_custom_set_from_vertices(tilted / np.linalg.norm(tilted, axis=1)[:, None])
    for inputs in (["Generated", "Paint"], ["UV", "Normal"]):
        mesh.materials.append(glowing_mix(inputs))
    return obj


def glowing_mix(inputs):
    material = bpy.data.materials.new("Mix")
    tree = shader_nodes(material)
    nodes, links = tree.nodes, tree.links
    sources = {socket.name: socket for socket in nodes.new("ShaderNodeTexCoord").outputs}
    sources["Normal"] = nodes.new("ShaderNodeNewGeometry").outputs["Normal"]
    sources["Paint"] = assign(nodes.new("ShaderNodeAttribute"), attribute_name="Paint").outputs[0]
    product = assign(nodes.new("ShaderNodeVectorMath"), operation="MULTIPLY")
    for name, socket in zip(inputs, product.inputs, strict=False):
        links.new(sources[name], socket)
    links.new(product.outputs[0], nodes["Material Output"].inputs[0])
    return material


def render(scene, filepath):
    assign(scene.render, engine="CYCLES", resolution_x=96, resolution_y=96, filepath=str(filepath))
    assign(scene.cycles, samples=4, use_denoising=False)
    bpy.ops.render.render(write_still=True)
    return np.array(bpy.data.images.load(str(filepath)).pixels)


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


def test_shading_and_uvs_are_kept():
    source = decorated_sphere()
    normals, uvs = world_normals(source), [c.uv[:] for c in source.data.uv_layers["Second"].data]
    pieces = pieces_of(api.explode(source))
    assert_allclose(np.concatenate([world_normals(piece) for piece in pieces]), normals, atol=2e-3)
    assert [c.uv[:] for piece in pieces for c in piece.data.uv_layers["Second"].data] == uvs


@pytest.mark.parametrize("pieces", ["FACES", "TRIANGLES"])
def test_at_progress_0_the_render_matches_the_source(scene, tmp_path, pieces):
    source = decorated_sphere()
    bpy.ops.object.camera_add(location=(0, 0, 5))
    scene.camera = bpy.context.object
    whole = render(scene, tmp_path / "whole.png")
    api.explode(source, pieces=pieces)
    assert whole.reshape(-1, 4)[:, :3].std() > 0.1
    assert np.abs(render(scene, tmp_path / "pieces.png") - whole).mean() < 1e-3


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
