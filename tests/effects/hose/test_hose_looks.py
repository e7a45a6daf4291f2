import math

import bpy
import numpy as np
import pytest
from hoses import moving, skin_of
from numpy.testing import assert_allclose
from scenery import assign, cube, empty, evaluated, joints, play, snapshot, vertices

from motion_addon import api


def straight(**settings):
    return api.add_hose((0, 0, 0), (0, 4, 0), **{"length": 4, "radius": 0.1, **settings})


def uvs(obj):
    return [corner.uv[:] for corner in evaluated(obj).data.uv_layers.active.data]


def materials(obj):
    return [slot.name for slot in obj.material_slots]


@pytest.mark.parametrize(("taper", "start", "end"), [(0.75, 0.1, 0.025), (-0.5, 0.05, 0.1)])
def test_a_taper_narrows_it_evenly(taper, start, end):
    x, y, z = vertices(skin_of(straight(taper=taper))).T
    assert_allclose(np.hypot(x, z), start + (end - start) * y / 4, atol=1e-5)
    balls = vertices(skin_of(straight(taper=taper, style="BALLS", segments=2)))[: 3 * 128]
    radii = np.linalg.norm(
        balls.reshape(3, 128, 3) - np.array([[0, y, 0] for y in (0, 2, 4)])[:, None], axis=2
    )
    assert_allclose(radii.mean(axis=1), [start, (start + end) / 2, end], atol=1e-5)


@pytest.mark.parametrize(("caps", "holes"), [("FLAT", 0), ("ROUND", 0), ("NONE", 2)])
def test_caps_close_it(caps, holes):
    skin = skin_of(straight(caps=caps))
    mesh, points = skin.data, vertices(skin)
    assert len(mesh.vertices) - len(mesh.edges) + len(mesh.polygons) == 2 - holes
    assert not mesh.validate()
    dome = points[points[:, 1] > 4.001]
    assert (len(dome) > 0) == (caps == "ROUND")
    assert_allclose(np.linalg.norm(dome - (0, 4, 0), axis=1), 0.1, atol=1e-5)


@pytest.mark.parametrize("mode", ["CHAIN", "ROPE", "TRAIL"])
def test_uvs_stay_on_the_surface(mode):
    effect = api.add_hose((0, 0, 0), moving(lambda f: (2, f / 24, 0)), mode=mode)
    first, later = play(uvs, skin_of(effect), [1, 30])
    assert np.array_equal(first, later)


def test_a_mesh_repeats_as_rigid_links_with_all_its_data():
    link = cube("Link", scale=(3, 1, 0.5), location=(9, 9, 9), hide_viewport=True)
    link.data.materials.append(bpy.data.materials.new("Steel"))
    link.data.materials.append(bpy.data.materials.new("Rust"))
    assign(link.data.polygons[2], material_index=1, use_smooth=True)
    link.data.edges[3].use_edge_sharp = True
    effect = straight(link=link, segments=4, link_scale=1.5, link_twist=math.pi / 2)
    skin = skin_of(effect)
    boxes = vertices(skin).reshape(4, 8, 3)
    assert_allclose(boxes.mean(axis=1), [(0, y + 0.5, 0) for y in range(4)], atol=1e-5)
    assert_allclose(np.ptp(boxes, axis=1), [(0.5, 1.5, 0.25), (0.25, 1.5, 0.5)] * 2, atol=1e-5)
    assert materials(skin) == ["Steel", "Rust"]
    faces = [(face.material_index, face.use_smooth) for face in skin.data.polygons]
    assert faces == [(int(i == 2), i == 2) for i in range(6)] * 4
    assert [edge.index for edge in skin.data.edges if edge.use_edge_sharp] == [3, 15, 27, 39]
    assert uvs(skin) == [corner.uv[:] for corner in link.data.uv_layers[0].data] * 4
    effect.settings.target.location = (1, 2, 0)
    bent, points = vertices(skin).reshape(4, 8, 3), joints(effect.owner)
    assert_allclose(bent.mean(axis=1), (points[1:] + points[:-1]) / 2, atol=1e-4)


def test_editing_the_link_rebuilds_the_skin_and_does_not_key_it():
    link = cube()
    effect = straight(link=link, segments=4)
    link.modifiers.new("Subdivision", "SUBSURF").levels = 1
    assert api.bake_all() == [effect]
    assert len(skin_of(effect).data.polygons) == 4 * 24
    assert not effect.owner.animation_data


def test_the_users_material_survives_every_change():
    link = cube()
    link.data.materials.append(bpy.data.materials.new("Steel"))
    effect = straight(link=link)
    skin = skin_of(effect)
    link.data.materials[0] = bpy.data.materials.new("Brass")
    assert api.bake_all() == [effect]
    assert materials(skin) == ["Brass"]
    skin.data.materials[0] = bpy.data.materials.new("Mine")
    skin.data.materials.append(None)
    assign(skin.material_slots[1], link="OBJECT", material=bpy.data.materials.new("Object's"))
    for changes in ({"segments": 7}, {"style": "TUBE"}, {"mode": "ROPE"}, {"style": "LINKS"}, {}):
        assert materials(skin_of(effect.update(**changes))) == ["Mine", "Object's"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (lambda: {"style": "LINKS"}, "need a mesh"),
        (lambda: {"link": empty()}, "no surface"),
        (lambda: {"link": cube(scale=(1, 1, 0)), "link_axis": "Z"}, "no length along its Z"),
        (lambda: {"shape": cube()}, "not a curve"),
        (lambda: {"length": 3, "slack": 0.1}, "not both"),
        (lambda: {"mode": "ROPE", "anchor": None}, "needs anchor"),
        (lambda: {"mode": "TRAIL", "target": None}, "needs target"),
        (lambda: {"mode": "ROPE", "length": 0}, "length must be"),
        (lambda: {"mode": "ROPE", "colliders": [empty()]}, "no surface"),
        (lambda: {"mode": "ROPE", "clips": [(1, 0, 0)] * 9}, "at least 20 segments"),
        (lambda: {"segments": 3, "anchor_axis": "X", "target_axis": "X"}, "at least 4 segments"),
        (lambda: {"loop": True, "frame_end": 2}, "two frames"),
    ],
)
def test_bad_settings_are_refused_and_change_nothing(settings, message):
    effect, changes = straight(), settings()
    before = snapshot()
    with pytest.raises(api.MotionError, match=message):
        effect.update(**changes)
    assert snapshot() == before
