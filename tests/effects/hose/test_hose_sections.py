"""Straps and profiles."""

import math

import bpy
import numpy as np
import pytest
from hoses import poly_curve, skin_of
from numpy.testing import assert_allclose
from scenery import cube, empty, key, play, vertices

from motion_addon import api


def straight(**settings):
    return api.add_hose((0, 0, 0), (0, 2, 0), **{"length": 2, "radius": 0.1, **settings})


def volume(mesh):
    corners = np.array([[mesh.vertices[i].co for i in t.vertices] for t in mesh.loop_triangles])
    return np.linalg.det(corners).sum() / 6


def outline(points, *, cyclic=True, **properties):
    curve = poly_curve([(x, y, 0) for x, y in points], **properties)
    curve.data.splines[0].use_cyclic_u = cyclic
    return curve


def test_a_strap_is_as_wide_as_asked_and_keeps_its_paint():
    effect = straight()
    skin_of(effect).vertex_groups.new(name="Wet").add(range(16), 1.0, "REPLACE")
    effect.update(style="STRAP", strap_width=6)
    assert_allclose(np.ptp(vertices(skin_of(effect)), axis=0), (1.2, 2, 0.2), atol=1e-3)
    assert volume(skin_of(effect).data) == pytest.approx(2 * (0.2 + math.pi * 0.01), rel=0.01)
    assert "Wet" in skin_of(effect).vertex_groups
    assert (effect.notes, effect.is_stale) == ([], False)


def test_a_dragged_strap_lies_flat_on_the_floor(scene):
    scene.frame_end = 16
    hand = key(empty(), "location", {1: (0, 0, 0.6), 16: (0.5, 0.8, 0.9)})
    settings = {"length": 2, "radius": 0.01, "strap_width": 10, "use_floor": True}
    effect = api.add_hose(hand, None, mode="ROPE", style="STRAP", **settings)
    points = play(vertices, skin_of(effect), [1, 8, 16])
    assert points[..., 2].min() > -0.01
    assert points[:, -100:, 2].max() < 0.025


@pytest.mark.parametrize("way", [1, -1])
def test_a_profile_is_swept_outside_out_whichever_way_it_is_drawn(way):
    curve = outline([(0, 5), (-4, -3), (4, -3)][::way], location=(9, 9, 9))
    effect = straight(profile=curve)
    mesh = skin_of(effect).data
    assert volume(mesh) == pytest.approx(2 * 32 * (0.1 / 5) ** 2, rel=1e-4)
    assert vertices(skin_of(effect))[:, 2].max() == pytest.approx(0.1, abs=1e-4)
    assert len({tuple(np.round(n.vector, 3) + 0) for n in mesh.corner_normals}) == 5
    curve.data.splines[0].points[1].co.x *= 0.5
    assert api.bake_all() == [effect]
    assert volume(skin_of(effect).data) < 0.9 * 2 * 32 * (0.1 / 5) ** 2


def test_an_open_profile_has_no_caps_and_a_bezier_keeps_its_resolution():
    effect = straight(profile=outline([(-1, 0), (1, 0)], cyclic=False))
    assert sum(face.area for face in skin_of(effect).data.polygons) == pytest.approx(0.4)
    bpy.ops.curve.primitive_bezier_circle_add()
    bpy.context.object.data.resolution_u = 3
    effect.update(profile=bpy.context.object)
    assert len(skin_of(effect).data.polygons[-1].vertices) == 12


def test_what_is_no_profile_is_refused():
    with pytest.raises(api.MotionError, match="needs a curve"):
        straight(style="PROFILE")
    with pytest.raises(api.MotionError, match="not a curve"):
        straight(profile=cube())
    with pytest.raises(api.MotionError, match="no outline"):
        straight(profile=poly_curve([(0, 0, 0), (0, 0, 1)]))
