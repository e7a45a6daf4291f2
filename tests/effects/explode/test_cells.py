"""Solid cells."""

import math

import bmesh
import bpy
import numpy as np
import pytest
from explosions import (
    OUTPUTS,
    all_vertices,
    decorated_sphere,
    grid,
    look_at,
    pieces_of,
    render,
    set_progress,
    text,
)
from numpy.testing import assert_allclose
from scenery import assign, cube, evaluated, matrix, vertices
from solids import is_closed, volume

from motion_addon import api


def in_cells(obj, cells=20, **settings):
    """Unfolded, but not moved."""
    still = {"distance": 0, "spin": 0, "animate": False}
    effect = api.explode(obj, pieces="CELLS", cells=cells, **still, **settings)
    set_progress(effect, 1.0)
    return effect


def edited(obj, change):
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    change(mesh)
    mesh.to_mesh(obj.data)
    return obj


def box():
    bpy.ops.mesh.primitive_cube_add(size=2)
    return bpy.context.object


def torus():
    bpy.ops.mesh.primitive_torus_add(major_segments=16, minor_segments=8)
    return bpy.context.object, volume(bpy.context.object)


def lettering():
    obj = text("B8o")
    return obj, volume(obj)


def unwelded():
    return edited(box(), lambda mesh: bmesh.ops.split_edges(mesh, edges=mesh.edges)), 8


def partly_flipped():
    return edited(box(), lambda mesh: bmesh.ops.reverse_faces(mesh, faces=mesh.faces[:4])), 8


def hollow():
    def add_cavity(mesh):
        bmesh.ops.create_cube(mesh, size=0.5)
        bmesh.ops.reverse_faces(mesh, faces=mesh.faces[6:])

    return edited(box(), add_cavity), 8 - 0.5**3


def mirrored_and_tiny():
    return assign(box(), scale=(-1e-3, 2e-3, 1e-3)), 16e-9


SHAPES = [torus, lettering, unwelded, partly_flipped, hollow, mirrored_and_tiny]


@pytest.mark.parametrize("cells", [1, 3, 30])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_pieces_are_closed_and_keep_the_volume(shape, cells):
    obj, expected = shape()
    effect = in_cells(obj, cells)
    pieces = pieces_of(effect)
    assert cells <= len(pieces) <= 2 * cells + 2
    assert all(map(is_closed, pieces))
    assert not any(piece.data.copy().validate() for piece in pieces)
    assert sum(map(volume, pieces)) == pytest.approx(expected, rel=1e-4)
    assert effect.notes == []


def test_a_cap_with_holes_covers_only_the_solid():
    """Faces that overlapped, or that covered a hole, would add area but no volume."""
    obj, _ = lettering()
    obj.data.extrude = 3
    for piece in pieces_of(in_cells(obj, 6)):
        mesh = evaluated(piece).data
        by_triangles = sum(triangle.area for triangle in mesh.loop_triangles)
        assert by_triangles == pytest.approx(sum(face.area for face in mesh.polygons), rel=1e-4)


def test_islands_are_separate_pieces():
    assert in_cells(text("ill"), 1).report["pieces"] == 4


def test_both_outputs_fly_alike():
    effect = api.explode(torus()[0], pieces="CELLS", cells=12, animate=False)
    as_objects = all_vertices(effect, 0.6)
    effect.update(output="SINGLE")
    assert_allclose(all_vertices(effect, 0.6), as_objects, atol=1e-4)


@pytest.mark.parametrize("output", OUTPUTS)
def test_at_rest_it_renders_as_the_source(output, tmp_path):
    scene, obj = bpy.context.scene, decorated_sphere()
    look_at(scene, obj)
    whole = render(scene, tmp_path / "whole.png")
    effect = in_cells(obj, output=output)
    set_progress(effect, 0.0)
    assert np.abs(render(scene, tmp_path / "cells.png") - whole).mean() < 5e-4
    area = sum(face.area for piece in pieces_of(effect) for face in evaluated(piece).data.polygons)
    effect.update(pieces="TRIANGLES")
    assert area == pytest.approx(
        sum(face.area for piece in pieces_of(effect) for face in evaluated(piece).data.polygons)
    )


def test_the_inside_has_its_own_material_and_unstretched_uvs():
    effect = in_cells(box(), output="SINGLE")
    mesh, inside = evaluated(pieces_of(effect)[0]).data, effect.settings.inner_material
    for face in mesh.polygons:
        is_inner = np.abs(face.center).max() < 1 - 1e-5
        assert is_inner == (face.material_index == 1)
        if is_inner:
            u, v = np.array([mesh.uv_layers[0].uv[i].vector for i in face.loop_indices]).T
            area = (u @ np.roll(v, -1) - v @ np.roll(u, -1)) / 2
            assert area == pytest.approx(face.area / 4, abs=1e-5)
    assert mesh.materials[1].original == inside
    effect.remove()
    assert "Cube Inside" not in bpy.data.materials


def test_cells_crowd_round_the_centre():
    pieces = pieces_of(in_cells(box(), 60, crowding=1, centre=(1, 1, 1)))
    near = [p for p in pieces if math.dist(matrix(p)[:3, 3], (1, 1, 1)) < 1]
    # That ball holds a fifteenth of the cube.
    assert len(near) > len(pieces) / 3


def test_splinters_are_long():
    pieces = pieces_of(in_cells(box(), 60, splinters=8, grain="Y"))
    x, y, z = np.mean([np.ptp(vertices(piece), axis=0) for piece in pieces], axis=0)
    assert y > 2.5 * max(x, z)


def test_an_open_mesh_is_filled_or_thickened():
    lidless = edited(box(), lambda mesh: mesh.faces.remove(mesh.faces[:][0]))
    filled = in_cells(lidless)
    assert sum(map(volume, pieces_of(filled))) == pytest.approx(8, rel=1e-4)
    assert "holes were filled" in filled.notes[0]
    sheet = in_cells(grid(3))
    assert sum(map(volume, pieces_of(sheet))) == pytest.approx(4 * 0.04, rel=1e-4)
    assert "Thickness of 0.04" in sheet.notes[0]
    sheet.update(thickness=0.25)
    assert sum(map(volume, pieces_of(sheet))) == pytest.approx(1, rel=1e-4)
    assert sheet.notes == []


def test_cells_under_unselected_faces_stay():
    obj = box()
    for face in obj.data.polygons:
        face.select = face.normal.z > 0.5
    effect = in_cells(obj, 40, only_selected=True)
    *flying, rest = pieces_of(effect)
    assert all(matrix(piece)[2, 3] > 0 for piece in flying)
    assert volume(rest) + sum(map(volume, flying)) == pytest.approx(8, rel=1e-4)


def test_too_few_pieces_get_a_note_and_too_many_are_refused():
    assert "only 6 of the 24" in api.explode(cube(), pieces="CLUSTERS").notes[0]
    with pytest.raises(api.MotionError, match="cells"):
        api.explode(cube(), pieces="CELLS", cells=10_001)
