"""The guides' geometry, against the motion that Blender evaluates."""

import bpy
import numpy as np
import pytest
from examples import EXAMPLES
from hoses import poly_curve
from levels import box, camera, floor
from numpy.testing import assert_allclose
from rigs import tailed, tails
from scenery import card, cube, empty, go, key, matrix, mover, path, play, snapshot, vertices

from motion_addon import api
from motion_addon.ui import summaries
from motion_addon.ui.viewport import guides
from motion_addon.ui.viewport.shapes import Dots, Floor, Lines, Role, Sphere

UP = np.array([0.0, 0.0, 1.0])


def shown(obj):
    bpy.context.view_layer.update()
    return guides.shown_for(bpy.context.scene, obj)


def drawn(obj, shape, role):
    """World coordinates, as seen from above."""
    listed = [guide for effect in shown(obj) for guide in effect.guides]
    placed = guides.placed(listed, UP)
    return [points for guide, points in placed if isinstance(guide, shape) and guide.role is role]


def corners(segments):
    return np.concatenate([segments[:, 0], segments[-1:, 1]])


def distances(points, segments):
    """From each point to the nearest segment."""
    start, along = segments[:, 0], segments[:, 1] - segments[:, 0]
    offsets = np.reshape(points, (-1, 1, 3)) - start
    fractions = ((offsets * along).sum(-1) / np.maximum((along**2).sum(-1), 1e-20)).clip(0, 1)
    return np.linalg.norm(offsets - fractions[..., None] * along, axis=-1).min(axis=1)


def assert_circle(segments, centre, radius):
    assert_allclose(segments[:, 0].mean(axis=0), centre, atol=1e-4)
    assert_allclose(np.linalg.norm(segments - centre, axis=-1), radius, atol=1e-4)


def own_keys(obj):
    key(obj, "location", {1: (0, 0, 0), 40: (1, 2, 0)})
    key(obj, "rotation_euler", {1: (0, 0, 0), 40: (0, 0, 1)})


def turning_parent(obj):
    obj.parent = key(empty("Tray", (1, 0, 0)), "rotation_euler", {1: (0, 0, 0), 40: (0, 0, 2)})


def constrained(obj):
    obj.constraints.new("COPY_LOCATION").target = empty("Shoe", (2, 3, 1))


@pytest.mark.parametrize("prepare", [lambda obj: None, own_keys, turning_parent, constrained])
def test_an_arc_passes_through_the_card_at_any_current_frame(prepare):
    obj = card(location=(3, 0, 0))
    prepare(obj)
    deal = api.deal([obj], centre=(-2, 1, 0), duration=1, height=1)
    api.flip([obj], frame_start=5, duration=0.5)
    go(11)
    (arc,) = drawn(deal.owner, Lines, Role.PATH)
    assert_allclose(corners(arc), path(obj, np.linspace(1, 25, 33)), atol=1e-4)


def test_a_landing_is_on_top_of_the_card():
    cards = [card("A"), card("B", location=(0, 0, 0.04))]
    deal = api.deal(cards, layout="HANDS")
    go(200)
    tops = [[*vertices(obj).mean(axis=0)[:2], vertices(obj)[:, 2].max()] for obj in cards]
    (dots,) = drawn(deal.owner, Dots, Role.MARK)
    assert_allclose(sorted(dots.tolist()), sorted(tops), atol=1e-4)


def test_a_flip_shows_the_arc_of_the_edge_that_rises():
    obj = card(rotation_euler=(0, 0, 0.5))
    flip = api.flip([obj], axis="Y", duration=1)
    (arc,) = drawn(flip.owner, Lines, Role.PATH)
    matrices = play(matrix, obj, np.linspace(1, 25, 33))
    edges = [(matrices @ [x, 0, 0, 1])[:, :3] for x in (-1, 1)]
    assert_allclose(corners(arc), max(edges, key=lambda edge: edge[:, 2].max()), atol=1e-4)


@pytest.mark.parametrize("more", [{}, {"repeat": "LOOP", "spread": "EVEN"}])
def test_a_course_covers_the_curve_and_never_cuts_across(more):
    points = np.array([(0, 0, 0), (3, 0, 0), (3, 2, 1)], dtype=float)
    follow = api.follow_path([card("A"), card("B")], poly_curve(points), duration=1, **more)
    course = np.concatenate(drawn(follow.owner, Lines, Role.PATH))
    assert distances(points, course).max() < 0.03
    assert distances(course.mean(axis=1), np.stack([points[:-1], points[1:]], 1)).max() < 0.03


def test_particles_fly_along_a_bursts_guide():
    events = [(2, (1, 2, 3), (1, 0, 1))]
    exact = {"spread": 0, "randomness": 0, "lifetime_randomness": 0, "output": "OBJECTS"}
    burst = api.add_burst(events=events, count=1, lifetime=1, speed=3, drag=1, gravity=4, **exact)
    (flights,) = drawn(burst.owner, Lines, Role.LIMIT)
    flown = path(burst.created[1], np.linspace(2, 26, 17)[1:-1])
    assert_allclose(flights[:15, 1], flown, atol=5e-3)
    assert_allclose(drawn(burst.owner, Dots, Role.MARK)[0], [(1, 2, 3)])


@pytest.mark.parametrize("is_assembly", [False, True])
def test_pieces_fly_along_an_explosions_guides(is_assembly):
    source = cube(location=(1, 2, 3), rotation_euler=(0.3, 0, 1), scale=(1, 0.5, 2))
    others = [cube("Other", location=(5, 2, 3))] if is_assembly else []
    falling = {"gravity": 9, "use_floor": True, "floor_height": -1, "output": "OBJECTS"}
    effect = api.explode(source, others=others, frame_end=25, **falling)
    effect.owner["distance"] = 5.0
    effect.owner.update_tag()
    pieces = [obj for obj in effect.created if obj.type == "MESH"]
    flights = np.concatenate(drawn(effect.owner, Lines, Role.PATH))
    assert distances([path(piece, [1, 7, 13]) for piece in pieces], flights).max() < 0.02
    ends = np.concatenate(drawn(effect.owner, Dots, Role.PATH))
    assert_allclose(ends, [path(piece, [25])[0] for piece in pieces], atol=1e-3)
    centre = (3, 2, 3) if is_assembly else (1, 2, 3)
    assert_allclose(drawn(effect.owner, Dots, Role.MARK)[0], [centre], atol=1e-4)
    assert_allclose(drawn(effect.owner, Floor, Role.LIMIT)[0][..., 2], -1)


def test_a_springs_radius_goes_with_its_object_and_is_not_worked_out_again():
    obj = mover(scale=(2, 2, 2))
    api.add_spring(obj, use_floor=True, floor_height=-2, radius=0.3)
    before = shown(obj)[0].guides
    go(8)
    assert_circle(drawn(obj, Sphere, Role.MARK)[0], matrix(obj)[:3, 3], 0.3)
    assert_allclose(drawn(obj, Floor, Role.LIMIT)[0].mean(axis=(0, 1)), [*matrix(obj)[:2, 3], -2])
    assert shown(obj)[0].guides is before


def test_a_springs_radius_is_at_the_tails_of_its_bones():
    rig, names = tailed(3, {1: 0, 9: 1})
    api.add_spring(rig, bones=names, use_floor=True, radius=0.1, frame_end=20)
    expected = tails(rig, names, [8])[0]
    go(8)
    for circle, tail in zip(drawn(rig, Sphere, Role.MARK), expected, strict=True):
        assert_circle(circle, tail, 0.1)


def test_a_hose_shows_its_radius_and_its_reach():
    hose = api.add_hose(empty("A", (0, 0, 1)), empty("B", (2, 0, 1)), length=3, radius=0.2)
    hose.settings.target.name = "Renamed"
    first, last = drawn(hose.owner, Sphere, Role.MARK)
    assert_circle(first, (0, 0, 1), 0.2)
    assert_circle(last, (2, 0, 1), 0.2)
    assert_circle(drawn(hose.owner, Sphere, Role.LIMIT)[0], (0, 0, 1), 3)


def test_a_walk_shows_its_track_its_capsule_and_the_wall_that_blocks_it():
    floor()
    box((-5, 5), (2, 3), (0, 3))
    eye = camera()
    api.walk(eye, inputs=[{"forward": 1}], duration=2, radius=0.3, height=1.8, head_bob=0)
    (track,) = drawn(eye, Lines, Role.PATH)
    assert_allclose(corners(track)[[0, -1]], [(0, 0, 0), (0, 1.7, 0)], atol=0.02)
    assert_allclose(drawn(eye, Dots, Role.WARNING)[0][:, 1], 1.7, atol=0.02)
    outline = drawn(eye, Lines, Role.WARNING)[-1]
    assert_allclose(outline.max(axis=(0, 1)), (0.3, 2, 1.8), atol=0.02)
    go(49)
    (capsule,) = drawn(eye, Lines, Role.LIMIT)
    assert_allclose(capsule.min(axis=(0, 1)), (-0.3, 1.4, 0), atol=0.02)
    assert_allclose(capsule.max(axis=(0, 1)), (0.3, 2, 1.8), atol=0.02)
    carried = [guide for guide in shown(eye)[0].guides if guide.anchor]
    assert not list(guides.placed(carried, UP, viewer=eye))


def test_large_effects_show_a_sample():
    deal = api.deal(api.add_deck(70), duration=0.25)
    assert len(drawn(deal.owner, Lines, Role.PATH)) == 64
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=40, y_subdivisions=40)
    explosion = api.explode(bpy.context.object, pieces="FACES", output="SINGLE")
    assert len(drawn(explosion.owner, Dots, Role.PATH)[0]) == 64


def test_guides_go_stale_and_follow_a_bake():
    obj = card()
    deal = api.deal([obj], centre=(3, 0, 0))
    assert [effect.is_stale for effect in shown(obj)] == [False]
    obj.location.y = 4
    assert [effect.is_stale for effect in shown(obj)] == [True]
    deal.bake()
    assert_allclose(drawn(obj, Lines, Role.PATH)[0][0, 0], obj.location, atol=1e-4)
    assert shown(cube()) == []


def test_each_role_has_its_own_colour_in_this_versions_theme_and_is_dimmed_when_stale():
    fresh, stale = ([guides.colour_of(r, is_stale=s) for r in Role] for s in (False, True))
    assert len({colour[:3] for colour in fresh}) == len(Role)
    assert all(dim[3] < full[3] / 2 for dim, full in zip(stale, fresh, strict=True))


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_guides_change_nothing_and_outlast_deleted_objects(example):
    inputs = example.inputs()
    effect = example.add(inputs)
    owner = effect.owner
    bpy.context.view_layer.update()
    before = snapshot()
    listed = [guide for found in shown(owner) for guide in found.guides]
    assert listed or example.kind in {"CURVE", "SPRING"}
    assert all(np.isfinite(points).all() for _, points in guides.placed(listed, UP))
    assert snapshot() == before
    for obj in [obj for obj in bpy.data.objects if obj != owner][::-1]:
        bpy.data.objects.remove(obj)
        summaries.invalidate()
        list(guides.placed([*listed, *(g for found in shown(owner) for g in found.guides)], UP))
