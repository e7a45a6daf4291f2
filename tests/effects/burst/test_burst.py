import math

import bpy
import numpy as np
import pytest
from bursts import OUTPUTS, alive, instances
from mathutils import Vector
from numpy.testing import assert_allclose
from scenery import card, cube, empty, go, key, matrix, play, select, snapshot, vertices

from motion_addon import api
from motion_addon.blender.data.picking import first_surface

HERE = (0, 0, 0)
PLAIN = {"randomness": 0, "lifetime": 1, "death_size": 1}
each_output = pytest.mark.parametrize("output", OUTPUTS)


def meshes(effect):
    return [obj for obj in effect.created if obj.type == "MESH"]


@pytest.mark.parametrize(
    ("frames", "pool"), [((10, 20, 80), 60), ((10, 34, 58), 30), ((10, 33.5), 60)]
)
def test_the_pool_is_exactly_the_peak(frames, pool):
    effect = api.add_burst([(f, HERE) for f in frames], count=30, lifetime=1, output="OBJECTS")
    assert len(meshes(effect)) == effect.report["peak"] == pool == len(bpy.data.objects) - 1


@each_output
def test_nothing_shows_before_birth_or_after_death_and_reuse_leaves_no_streak(output):
    births = {10: 0, 20: 100, 34: 200, 44.01: 300, 80: 400}
    events = [(frame, (x, 0, 0)) for frame, x in births.items()]
    effect = api.add_burst(events, count=5, output=output, **PLAIN)
    edges = [
        frame + life + step for frame in births for life in (0, 24) for step in (-0.1, -0.02, 0.02)
    ]
    for frame in [-50, 10, 34, 104, 500, *edges, *np.arange(5.3, 110, 1.9)]:
        expected = [
            x for birth, x in births.items() for _ in range(5) if birth <= frame < birth + 24
        ]
        assert_allclose(alive(effect, frame)[:, 0, 3], expected, atol=3, err_msg=str(frame))


def test_a_hidden_particle_waits_where_motion_blur_would_see_it():
    effect = api.add_burst([(1, HERE), (41, (9, 0, 0))], count=1, speed=0, gravity=0, lifetime=1)
    assert_allclose(play(matrix, meshes(effect)[0], [25.5, 40.5])[:, 0, 3], [0, 9], atol=1e-6)


@each_output
@pytest.mark.parametrize(("drag", "fps"), [(0, 24), (0.01, 24), (2, 24), (2, 60)])
def test_the_flight_solves_its_equation(scene, output, drag, fps):
    scene.render.fps = fps
    flight = {"speed": 5, "spread": 0, "gravity": 9, "drag": drag}
    effect = api.add_burst([(3, (1, 2, 3), (3, 0, 4))], count=1, output=output, **flight, **PLAIN)
    position, velocity, step = np.array([1.0, 2, 3]), np.array([3.0, 0, 4]), 1e-3
    for index in range(1, 1000):
        middle = velocity + step / 2 * (np.array([0, 0, -9]) - drag * velocity)
        position, velocity = (
            position + step * middle,
            velocity + step * (np.array([0, 0, -9]) - drag * middle),
        )
        if index % 110 == 0:
            (spark,) = alive(effect, 3 + index * step * fps)
            assert_allclose(spark[:3, 3], position, atol=1e-3)
            assert_allclose(spark[:3, 2], velocity / np.linalg.norm(velocity), atol=5e-3)


@each_output
def test_the_spread_is_a_cone_about_the_normal(output):
    flight = {"speed": 2, "spread": 0.5, "gravity": 0, "drag": 0}
    effect = api.add_burst([(1, HERE, (0, -7, 0))], count=100, output=output, **flight, **PLAIN)
    places = alive(effect, 13)[:, :3, 3]
    assert_allclose(np.linalg.norm(places, axis=1), 1, atol=1e-4)
    assert 0.49 < np.arccos(-places[:, 1]).max() < 0.5001
    assert_allclose(places.mean(axis=0), (0, -(1 + math.cos(0.5)) / 2, 0), atol=0.06)


@each_output
def test_size_over_life_and_spin(output):
    sizes = {"birth_size": 0.5, "death_size": 2.5, "ease": "IN", "spin": 2}
    effect = api.add_burst([(1, HERE)], look="RING", lifetime=1, output=output, **sizes)
    for share in (0, 0.3, 0.77):
        (ring,) = alive(effect, 1 + 24 * share)
        expected = (0.5 + 2 * share**2) * np.array([math.cos(2 * share), math.sin(2 * share), 0])
        assert_allclose(ring[:3, 0], expected, atol=3e-3)


def test_both_outputs_show_the_same_and_the_seed_changes_it():
    varied = {
        "look": "CONFETTI",
        "count": 12,
        "stagger": 0.02,
        "lifetime_randomness": 0.7,
        "lifetime": 1,
    }
    effect = api.add_burst([(1, HERE), (9.5, (1, 0, 0), (1, 0, 0))], ease="SPRING", **varied)
    frames = [2, 7.3, 15, 22.6]
    keyed = [alive(effect, frame) for frame in frames]
    assert effect.settings.output == "OBJECTS"
    effect.update(output="SINGLE")
    assert (len(bpy.data.objects), len(bpy.data.collections), len(bpy.data.actions)) == (2, 0, 0)
    for frame, expected in zip(frames, keyed, strict=True):
        assert_allclose(alive(effect, frame), expected, atol=5e-3)
    assert not np.allclose(alive(effect.update(seed=1), 2), keyed[0], atol=0.01)


def test_100_000_particles_become_one_object():
    effect = api.add_burst([(frame, HERE) for frame in range(1, 101)], count=1000, lifetime=0.25)
    assert (effect.settings.output, len(bpy.data.objects)) == ("SINGLE", 2)
    go(50.5)
    assert len(instances(meshes(effect)[0])) == 6000


def test_the_users_object_is_copied_with_its_modifiers_and_materials():
    coin = cube(scale=(0.2, 0.1, 0.05))
    coin.data.materials.append(gold := bpy.data.materials.new("Gold"))
    coin.modifiers.new("Array", "ARRAY").count = 2
    before = snapshot()
    effect = api.add_burst([(1, HERE)], particle=coin, count=1, **PLAIN)
    (slot,) = meshes(effect)
    assert_allclose(np.ptp([v.co for v in slot.data.vertices], axis=0), (0.8, 0.2, 0.1), atol=1e-6)
    assert slot.data.materials[:] == [gold]
    coin.data.vertices[0].co.x -= 1
    assert effect.is_stale
    coin.data.vertices[0].co.x += 1
    effect.remove()
    assert snapshot() == before


def test_a_bake_keeps_the_looks_material():
    effect = api.add_burst([(1, HERE)])
    (material,) = bpy.data.materials
    assert meshes(effect.update(count=3, output="SINGLE"))[0].data.materials[:] == [material]
    effect.update(material=bpy.data.materials.new("Own"))
    assert bpy.data.materials.keys() == ["Own"]


def test_landings_set_bursts_off_and_follow_the_deal():
    cards = [card(), card()]
    deal = api.deal(cards, targets=[(3, 0, 0), (5, 0, 0)], duration=0.5, stagger=0.5)
    burst = api.add_burst(deal, only=cards[1:], count=1)
    assert len(alive(burst, 24.9)) == 0
    assert_allclose(alive(burst, 25)[:, :3, 3], [(5, 0, 0.01)], atol=1e-5)
    deal.owner.motion_effect.deal.duration = 0.25
    assert api.bake_all() == [deal, burst]
    assert_allclose(alive(burst, 19)[:, :3, 3], [(5, 0, 0.01)], atol=1e-5)
    deal.remove()
    assert burst.missing_inputs == ["Deal"]


def test_markers_burst_from_the_emitter_and_can_become_a_list(scene):
    emitter = empty(rotation_euler=(0, math.pi / 2, 0))
    key(emitter, "location", {0: HERE, 40: (40, 0, 0)}, "LINEAR")
    markers = [
        scene.timeline_markers.new(name, frame=f)
        for name, f in (("pop", 5), ("cut", 7), ("pop 2", 30))
    ]
    effect = api.add_burst(emitter=emitter, markers="pop", count=1)
    markers[2].frame = 20
    assert api.bake_all() == [effect]
    bpy.ops.motion.list_events(effect_id=effect.id)
    assert effect.settings.emitter is None
    rows = [np.hstack(event) for event in effect.settings.events]
    assert_allclose(rows, [(f, f, 0, 0, 1, 0, 0) for f in (5, 20)], atol=1e-5)
    assert_allclose(alive(effect, 20)[-1, :3, 3], (20, 0, 0), atol=1e-5)


def test_the_list_is_edited_in_the_panel(scene):
    bpy.ops.motion.add_burst(look="RING")
    (effect,) = api.effects()
    go(30)
    scene.cursor.location = (1, 2, 3)
    bpy.ops.motion.add_event()
    stored = effect.owner.motion_effect.burst
    stored.events[1].frame, stored.active_events = 35, 0
    assert effect.is_stale
    bpy.ops.motion.remove_event()
    assert effect.settings.events == ((35, (1, 2, 3), (0, 0, 1)),)
    assert [len(alive(effect, frame)) for frame in (2, 34, 36)] == [0, 0, 1]
    stored.look = "CONFETTI"
    bpy.ops.motion.suit_look()
    assert len(alive(effect, 36)) > 20


def test_the_operator_bursts_at_a_selected_deal_and_scales_to_its_cards():
    cards = api.add_deck(3)
    select(cards[1], api.deal(cards).owner)
    bpy.ops.motion.add_burst()
    burst = api.effects()[-1]
    assert burst.report["events"] == 1
    assert 0.005 < np.ptp(play(vertices, meshes(burst)[0], [20])[0], axis=0).max() < 0.05


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"events": []}, "no events"),
        ({"events": [(1, 2, 3)]}, r"events\[0\] must be \(frame, position\)"),
        ({"events": [(math.nan, HERE)]}, "must be"),
        ({"events": [("1", HERE)]}, "must be"),
        ({"events": [(1, (0, math.inf, 0))]}, "must be"),
        ({"events": 5}, "must be a list"),
        ({"events": [(1_048_570, HERE)]}, "earlier"),
        ({"count": 0}, "count must be"),
        ({"count": 20_000, "output": "OBJECTS"}, "SINGLE"),
        ({"count": 1_000_000, "events": [(1, HERE)] * 2}, "limit"),
        ({"look": "OBJECT"}, "needs a particle"),
    ],
)
def test_bad_input(settings, message):
    before = snapshot()
    with pytest.raises(api.MotionError, match=message):
        api.add_burst(**{"events": [(1, HERE)], **settings})
    assert snapshot() == before


def test_a_source_must_have_events():
    with pytest.raises(api.MotionError, match="owns no effect"):
        api.add_burst(source=cube())


def test_a_click_goes_through_particles_to_the_surface_right_behind():
    cube(scale=(2, 2, 0.5))
    effect = api.add_burst([(1, (0, 0, 0.5))], look="RING", size=2, birth_size=1)
    go(1)
    for x in (0.95, 0.9999):
        ray = Vector((x, 0, 5)), Vector((0, 0, -1))
        assert_allclose(
            first_surface(bpy.context, *ray, effect.created), [(x, 0, 0.5), (0, 0, 1)], atol=1e-6
        )
