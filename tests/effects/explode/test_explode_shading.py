import bpy
import numpy as np
import pytest
from explosions import (
    OUTPUTS,
    assert_same_shading,
    corners,
    decorated_sphere,
    glowing_mix,
    look_at,
    pieces_of,
    render,
    set_progress,
    shading,
    text,
    world_normals,
)
from numpy.testing import assert_allclose
from scenery import assign, cube

from motion_addon import api
from motion_addon.blender.compat import shader_nodes

pytestmark = pytest.mark.parametrize("output", OUTPUTS)


@pytest.mark.parametrize("scale", [(1, 1, 1), (2.5, 0.6, 1), (-1, 2, 1)])
def test_at_rest_every_corner_shades_as_the_sources(output, scale):
    source = assign(decorated_sphere(), scale=scale)
    mesh = source.data
    mesh.attributes.new("Count", "INT", "FACE").data.foreach_set("value", range(len(mesh.polygons)))
    mesh.attributes.new("Wear", "FLOAT", "EDGE").data.foreach_set("value", range(len(mesh.edges)))
    mesh.color_attributes.new("Bytes", "BYTE_COLOR", "CORNER").data[5].color = (0.1, 0.5, 0.9, 0.3)
    for _ in range(2):
        mesh.materials.append(None)
    assign(source.material_slots[3], link="OBJECT", material=bpy.data.materials.new("Object's"))
    mesh.polygons[4].material_index, mesh.polygons[7].material_index = 2, 3
    whole = shading([source])
    for pieces in ("FACES", "OBJECTS"):
        effect = api.explode(source, output=output, pieces=pieces)
        assert_same_shading(shading(pieces_of(effect)), whole)
        effect.remove()


@pytest.mark.parametrize(
    "settings",
    [{}, {"pieces": "TRIANGLES"}, {"pieces": "CLUSTERS", "clusters": 5, "thickness": 0.2}],
    ids=str,
)
def test_at_rest_the_render_is_the_sources(scene, tmp_path, output, settings):
    source = assign(decorated_sphere(), scale=(-1.4, 0.8, 1))
    source.modifiers.new("Array", "ARRAY")
    look_at(scene, source)
    whole = render(scene, tmp_path / "whole.png")
    assert whole.reshape(-1, 4)[:, :3].std() > 0.05
    assert api.explode(source, output=output, **settings).notes == []
    assert np.abs(render(scene, tmp_path / "pieces.png") - whole).mean() < 5e-4


def test_a_text_with_generated_coordinates_and_thickness_looks_the_same_from_behind(
    scene, tmp_path, output
):
    source = assign(text("Ag"), scale=(1, 2, 1))
    source.data.extrude = 0
    source.data.materials.append(glowing_mix(["Generated", "Generated"]))
    look_at(scene, source, (0.3, -0.4, -0.6))
    whole = render(scene, tmp_path / "whole.png")
    assert whole.reshape(-1, 4)[:, :3].std() > 0.02
    api.explode(source, output=output, pieces="LOOSE", thickness=0.2)
    assert np.abs(render(scene, tmp_path / "pieces.png") - whole).mean() < 2e-4


def test_in_flight_generated_textures_stay_on_the_pieces(scene, tmp_path, output):
    source = assign(decorated_sphere(), location=(1, 2, 3))
    source.data.materials[1] = source.data.materials[0]
    camera = look_at(scene, source)
    whole = render(scene, tmp_path / "whole.png")
    settings = {"direction": "AXIS", "axis": "X", "distance": 4, "spin": 0, "randomness": 0}
    set_progress(api.explode(source, output=output, animate=False, **settings), 0.5)
    camera.location.x += 2
    assert np.abs(render(scene, tmp_path / "flown.png") - whole).mean() < 5e-4


def test_in_flight_normals_turn_with_the_pieces(output):
    effect = api.explode(decorated_sphere(), output=output, animate=False)

    def against_the_edges():
        points = np.concatenate([corners(piece) for piece in pieces_of(effect)])
        normals = np.concatenate([world_normals(piece) for piece in pieces_of(effect)])
        faces = [face for piece in pieces_of(effect) for face in piece.data.polygons]
        ends = np.cumsum([len(face.vertices) for face in faces])
        first, second = (points[ends - i] - points[ends - 1] for i in (2, 3))
        axes = np.stack([first, second, np.cross(first, second)], axis=1)
        axes /= np.linalg.norm(axes, axis=2, keepdims=True)
        return normals, np.einsum("fij,fj->fi", axes, normals[ends - 1])

    (before, at_rest), _ = against_the_edges(), set_progress(effect, 0.3)
    after, in_flight = against_the_edges()
    assert np.abs(after - before).max() > 1
    assert_allclose(in_flight, at_rest, atol=5e-3)


def test_coordinates_that_cannot_be_kept_are_warned_of(scene, tmp_path, output):
    source = cube(scale=(1, 2, 0.5))
    source.data.materials.append(glowing_mix(["Object", "Object"]))
    look_at(scene, source)
    whole = render(scene, tmp_path / "whole.png")
    effect = api.explode(source, output=output)
    assert ["Object" in note for note in effect.notes] == [True]
    if output == "SINGLE":
        assert np.abs(render(scene, tmp_path / "pieces.png") - whole).mean() < 2e-4
    source.data.materials[0] = noisy = bpy.data.materials.new("Noise")
    tree = shader_nodes(noisy)
    tree.links.new(
        tree.nodes.new("ShaderNodeTexNoise").outputs[0], tree.nodes["Material Output"].inputs[0]
    )
    assert effect.bake().notes == []
    source.modifiers.new("Bend", "SIMPLE_DEFORM")
    assert "Generated" in effect.bake().notes[0]
    source.modifiers.new("Subdivision", "SUBSURF")
    assert "viewport detail" in effect.bake().notes[1]
