"""What the user has done to a hose's skin survives retuning."""

import math

import bpy
import numpy as np
import pytest
from hose_edits import editing, fail_after_baking
from hoses import skin_of
from numpy.testing import assert_allclose
from scenery import assign, cube, empty, go, key, matrix, play, select, snapshot, vertices

from motion_addon import api

RETUNINGS = [
    {"length": 3, "radius": 0.2, "taper": 0.5},
    {"segments": 5},
    {"segments": 100},
    {"caps": "ROUND"},
    {"use_floor": True, "floor_height": -5},
]


def straight(**settings):
    """It points at a target out of reach along Y, so its pose is its rest pose."""
    values = {"length": 4, "radius": 0.1, "frame_end": 3, **settings}
    effect = api.add_hose((0, 0, 0), (0, 9, 0), **values)
    return effect, skin_of(effect)


def rest(mesh):
    return np.array([vertex.co for vertex in mesh.vertices])


def corners(mesh):
    return rest(mesh)[[loop.vertex_index for loop in mesh.loops]]


def surface_coordinates(points, length):
    """The fraction of the length, and the sine and cosine of the angle round the tube."""
    radii = np.hypot(points[:, 0], points[:, 2])
    along = np.clip(points[:, 1] / length, 0, 1)
    return np.column_stack([along, points[:, 0] / radii, points[:, 2] / radii])


def paint(skin):
    mesh = skin.data
    colours = np.column_stack([surface_coordinates(rest(mesh), 4), np.ones(len(mesh.vertices))])
    mesh.color_attributes.new("Paint", "FLOAT_COLOR", "POINT").data.foreach_set(
        "color", colours.ravel()
    )
    mesh.attributes.active_color_name = "Paint"
    uvs = surface_coordinates(corners(mesh), 4)[:, :2]
    mesh.uv_layers.new(name="Label").uv.foreach_set("vector", uvs.ravel())
    mesh.uv_layers["Label"].active_render = True
    group = skin.vertex_groups.new(name="Wear")
    for vertex in mesh.vertices:
        group.add([vertex.index], vertex.co.y / 4, "REPLACE")
    for name in ("Rubber", "Stripe"):
        mesh.materials.append(bpy.data.materials.new(name))
    for face in mesh.polygons:
        face.material_index = int(face.center.x > 0.001)
    for edge in mesh.edges:
        edge.use_seam = all(index % 16 == 0 for index in edge.vertices)
    mesh["maker"] = "Ada"


def add_swelling(skin):
    """A keyed shape key that moves the skin along X by a tenth of the fraction of its length."""
    skin.shape_key_add(name="Basis")
    block = assign(skin.shape_key_add(name="Swell"), slider_max=3)
    for point in block.data:
        point.co.x += point.co.y / 40
    key(block, "value", {1: 0, 3: 2})
    gauge = empty("Gauge")
    driver = assign(gauge.driver_add("location", 0).driver, type="SUM")
    target = driver.variables.new().targets[0]
    assign(target, id_type="KEY", id=block.id_data, data_path='key_blocks["Swell"].value')
    return gauge


@pytest.mark.parametrize("changes", RETUNINGS)
def test_paint_stays_at_its_place_on_the_tube(changes):
    effect, skin = straight()
    paint(skin)
    skin.modifiers.new("Mask", "MASK").vertex_group = "Segment.016"
    assert not effect.is_stale
    effect.update(**changes)
    mesh, settings = skin.data, effect.settings
    wanted = surface_coordinates(rest(mesh), settings.length)
    is_wall = np.abs(rest(mesh)[:, 1] / settings.length - 0.5) <= 0.5
    colours = np.array([item.color[:3] for item in mesh.color_attributes["Paint"].data])
    assert_allclose(colours[is_wall], wanted[is_wall], atol=0.011)
    wear = skin.vertex_groups["Wear"].index
    weights = [sum(g.weight for g in vertex.groups if g.group == wear) for vertex in mesh.vertices]
    assert_allclose(weights, wanted[:, 0], atol=0.011)
    on_wall = is_wall[[loop.vertex_index for loop in mesh.loops]]
    uvs = np.array([item.vector for item in mesh.uv_layers["Label"].uv])[on_wall]
    assert_allclose(
        uvs, surface_coordinates(corners(mesh), settings.length)[on_wall, :2], atol=0.02
    )
    walls = [face for face in mesh.polygons if is_wall[list(face.vertices)].all()]
    assert [f.material_index for f in walls] == [int(f.center.x > 0.001) for f in walls]
    edges = [edge for edge in mesh.edges if is_wall[list(edge.vertices)].all()]
    assert [e.use_seam for e in edges] == [all(i % 16 == 0 for i in e.vertices) for e in edges]
    assert [(uv.name, uv.active_render) for uv in mesh.uv_layers] == [("UVMap", 0), ("Label", 1)]
    assert (mesh.attributes.active_color_name, mesh["maker"]) == ("Paint", "Ada")
    assert skin.modifiers["Mask"].vertex_group == f"Segment.{settings.segments:03}"
    assert not any("discarded" in note for note in effect.notes)


@pytest.mark.parametrize("changes", [*RETUNINGS[:3], {"style": "BALLS"}])
def test_shape_keys_and_sculpting_travel_as_offsets(changes):
    effect, skin = straight()
    for vertex in skin.data.vertices:
        vertex.co.z += 0.03
    gauge = add_swelling(skin)
    paint(skin)
    effect.update(**changes)
    plain = vertices(skin_of(straight(**changes)[0]))
    still, swollen = play(vertices, skin, [1, 3])
    assert_allclose(still - plain, [(0, 0, 0.03)] * len(plain), atol=1e-5)
    along = np.clip(plain[:, 1] / effect.settings.length, 0, 1)
    assert_allclose(swollen - still, along[:, None] * [0.2, 0, 0], atol=1e-4)
    go(3)
    assert matrix(gauge)[0, 3] == 2
    assert [material.name for material in skin.data.materials] == ["Rubber", "Stripe"]
    assert {face.material_index for face in skin.data.polygons} == {0, 1}
    assert len(bpy.data.shape_keys) == 1


def test_shape_keys_keep_their_drivers_and_their_nla():
    effect, skin = straight()
    add_swelling(skin)
    keys = skin.data.shape_keys
    animation = keys.animation_data
    strip = animation.nla_tracks.new().strips.new("Gulp", 11, animation.action)
    assign(strip, scale=2, repeat=2, use_animated_influence=True)
    strip.fcurves[0].keyframe_points[0].co.y = 0.5
    animation.action = None
    echo = assign(skin.shape_key_add(name="Echo", from_mix=False), slider_min=-3, vertex_group="A")
    driver = assign(echo.driver_add("value").driver, expression="-var")
    target = driver.variables.new().targets[0]
    assign(target, id_type="KEY", id=keys, data_path='key_blocks["Swell"].value')
    effect.update(segments=5)
    values = play(lambda obj: [b.value for b in obj.data.shape_keys.key_blocks[1:]], skin, [13, 17])
    assert_allclose(values, [(0.5, -0.5)] * 2, atol=1e-5)
    assert (skin.data.shape_keys.key_blocks["Echo"].vertex_group, effect.notes) == ("A", [])


def test_balls_keep_their_material_and_links_their_sculpting():
    effect, skin = straight(style="BALLS", segments=4)
    for face in skin.data.polygons:
        face.material_index = int(max(face.vertices) < 5 * 128)
    faces = skin_of(effect.update(segments=7)).data.polygons
    assert [face.material_index for face in faces] == [
        int(max(f.vertices) < 8 * 128) for f in faces
    ]
    settings = {"link": cube(), "link_twist": math.pi / 2}
    effect, skin = straight(segments=4, **settings)
    skin.data.vertices[-1].co.x *= 2
    skin.data.vertices[-1].co.z *= 2
    effect.update(segments=2, length=2)
    plain = vertices(straight(segments=2, length=2, **settings)[1])
    plain[-1] *= (2, 1, 2)
    assert_allclose(vertices(skin), plain, atol=1e-5)


def test_an_edit_of_the_link_replaces_only_what_came_from_it():
    link = cube()
    effect, skin = straight(link=link, segments=3)
    skin.data.attributes.new("Rust", "INT", "FACE").data[7].value = 5
    link.data.uv_layers[0].uv[0].vector = (0.125, 0.75)
    effect.bake()
    assert skin.data.uv_layers[0].uv[24].vector[:] == (0.125, 0.75)
    assert [item.value for item in skin.data.attributes["Rust"].data] == [0] * 7 + [5] + [0] * 10


def test_a_joined_nozzle_lasts_until_the_segments_change():
    effect, skin = straight()
    nozzle = cube(location=(0, 4.2, 0), scale=(0.2, 0.2, 0.2))
    nozzle.vertex_groups.new(name="Segment.016").add(range(8), 1.0, "REPLACE")
    select(nozzle, skin)
    bpy.ops.object.join()
    before = vertices(skin)
    assert not effect.is_stale
    for length, radius in ((5, 0.05), (6, 0.2)):
        after = vertices(skin_of(effect.update(length=length, radius=radius)))
        assert_allclose(after[-8:], np.add(before[-8:], (0, length - 4, 0)), atol=1e-5)
        assert_allclose(after[:-8], before[:-8] * (10 * radius, length / 4, 10 * radius), atol=1e-5)
    assert effect.notes == []
    assert "vertices and faces" in effect.update(segments=8).notes[0]


def test_auto_update_waits_before_it_drops_an_extrusion():
    effect, skin = straight()
    with editing(skin):
        bpy.ops.mesh.select_all(action="DESELECT")
    skin.data.polygons[-1].select = True
    with editing(skin):
        bpy.ops.mesh.extrude_region_move(TRANSFORM_OT_translate={"value": (0, 1, 0)})
    assert vertices(skin)[:, 1].max() == pytest.approx(5)
    effect.owner.motion_effect.hose.segments = 6
    before = snapshot()
    bpy.ops.motion.auto_update()
    assert (snapshot(), effect.is_stale) == (before, True)
    assert "vertices and faces" in effect.bake().notes[0]
    assert_allclose(vertices(skin), vertices(straight(segments=6)[1]), atol=1e-6)


def test_painted_bone_weights_stay_while_the_bones_do():
    effect, skin = straight(segments=4)
    skin.vertex_groups["Segment.003"].add([0], 0.25, "REPLACE")
    effect.update(length=5, use_floor=True, floor_height=-1, radius=0.5)
    assert skin.vertex_groups["Segment.003"].weight(0) == pytest.approx(0.25)
    assert any("weights" in note for note in effect.update(segments=9).notes)


def test_hooks_and_children_on_vertices_keep_their_place():
    effect, skin = straight()
    last_ring = range(len(skin.data.vertices) - 16, len(skin.data.vertices))
    child = empty(parent=skin, parent_type="VERTEX", parent_vertices=(last_ring[4], 0, 1))
    hook = assign(skin.modifiers.new("Hook", "HOOK"), object=empty())
    hook.vertex_indices_set(last_ring)
    hook.object.location.z = 1
    effect.update(segments=3)
    assert_allclose(matrix(child)[:3, 3], (0.1, 4, 1), atol=1e-5)
    points = vertices(skin)
    assert np.array_equal(points[:, 2] > 0.5, points[:, 1] > 3.999)


def test_a_bake_that_changes_no_size_leaves_the_data_alone():
    effect, skin = straight()
    with editing(skin):
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.mesh.subdivide()
    before = effect.owner.data, skin.data, rest(skin.data).tolist()
    effect.update(roll=1.0)
    assert (effect.owner.data, skin.data, rest(skin.data).tolist()) == before


@pytest.mark.parametrize("changes", [*RETUNINGS[:2], {"style": "BALLS"}])
def test_a_failed_bake_puts_the_skin_back(changes):
    effect, skin = straight()
    paint(skin)
    gauge = add_swelling(skin)

    def observed():
        return play(vertices, skin, [3]).tolist(), play(matrix, gauge, [3]).tolist(), snapshot()

    before = observed()
    fail_after_baking(effect, **changes)
    assert observed() == before
    effect.update(length=2)
    assert play(vertices, skin, [1])[0, :, 1].max() == pytest.approx(2)
