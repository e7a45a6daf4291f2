"""The controller, against the classic numbers and a level with every kind of obstacle."""

import math

import bpy
import numpy as np
import pytest
from levels import EYE, box, camera, floor, instanced, mesh_object, ramp, stairs
from numpy.testing import assert_allclose
from scenery import matrix, path, play

from motion_addon import api

FORWARD, RUN = [{"forward": 1}], [{"forward": 1, "run": True}]


@pytest.fixture(params=[1, 100], ids=["metres", "centimetres"])
def metre(request, scene):
    scene.unit_settings.scale_length = 1 / request.param
    return request.param


def walked(inputs, seconds, metre=1, start=(0, 0, EYE), heading=0, per_second=24, **settings):
    """The effect, and the eye's positions in metres."""
    eye = camera(start, heading, metre)
    effect = api.walk(eye, inputs=inputs, duration=seconds, **settings)
    scene = bpy.context.scene
    fps = scene.render.fps / scene.render.fps_base
    frames = 1 + np.arange(round(seconds * per_second) + 1) * fps / per_second
    return effect, path(eye, frames) / metre


@pytest.mark.parametrize(
    ("keys", "velocity"),
    [
        ({"forward": 1}, (0, 5)),
        ({"forward": -1}, (0, -3)),
        ({"right": -1}, (-4, 0)),
        ({"forward": 1, "right": 1}, (8**0.5, 8**0.5)),
        ({"forward": -1, "right": 1}, (8**0.5, -(8**0.5))),
        ({"forward": 1, "run": True}, (0, 10)),
        ({"forward": 1, "right": 1, "run": True}, (8**0.5, 8**0.5)),
        ({"forward": -1, "run": True}, (0, -3)),
        ({"forward": 0.5}, (0, 2.5)),
        ({"forward": 1, "yaw": math.pi / 2, "pitch": 0.7}, (-5, 0)),
    ],
    ids=str,
)
def test_drag_brings_it_to_the_classic_speeds_and_stops_it(keys, velocity):
    floor()
    _, points = walked([keys, {"time": 2}], 4)
    t = np.arange(97) / 24

    def gone(t):
        return t - (1 - np.exp(-5 * t)) / 5

    way = gone(t) - gone(np.maximum(t - 2, 0))
    assert_allclose(points, np.c_[way[:, None] * velocity, np.full(97, EYE)], atol=1e-3)


def test_a_stroll_is_slow_and_a_preset_can_be_changed(metre):
    floor(metre=metre)
    effect, points = walked(FORWARD, 4, metre, preset="STROLL")
    assert points[96, 1] - points[72, 1] == pytest.approx(1.4, abs=1e-3)
    effect.created[0].motion_effect.walk.preset = "GAME"
    assert effect.bake().settings.forward_speed == 5 * metre
    assert effect.update(forward_speed=2 * metre).bake().settings.forward_speed == 2 * metre


@pytest.mark.parametrize(("fps", "base"), [(30, 1), (60, 1), (24, 1.001), (240, 10)])
def test_the_frame_rate_changes_nothing(scene, fps, base):
    floor(), stairs(3, 5)
    inputs = [*FORWARD, {"time": 1.5, "forward": 1, "jump": True, "yaw": 0}, {"time": 2, "yaw": 1}]
    _, usual = walked(inputs, 3)
    scene.render.fps, scene.render.fps_base = fps, base
    assert_allclose(walked(inputs, 3)[1], usual, atol=0.01)


def test_a_jump_is_a_parabola_of_one_metre_with_no_steering(metre):
    floor(metre=metre)
    inputs = [{"jump": True}, {"time": 0.1, "right": 1}, {"time": 0.8}]
    _, points = walked(inputs, 1.5, metre, cushion=0)
    t = np.arange(37) / 24
    assert_allclose(points[:, 2] - EYE, np.maximum(19.62**0.5 * t - 4.905 * t * t, 0), atol=1e-3)
    assert not points[:, :2].any()


@pytest.mark.parametrize(("air_jumps", "top"), [(0, 1), (None, 2), (2, 3)])
def test_air_jumps_are_counted_and_each_clears_the_vertical_speed(air_jumps, top):
    floor()
    inputs = [{"time": index * 0.45, "jump": True} for index in range(2 + top)]
    _, points = walked(inputs[: top + 1], 3, air_jumps=air_jumps)
    assert points[:, 2].max() - EYE == pytest.approx(top, abs=5e-3)
    _, early = walked([{"jump": True}, {"time": 0.1, "jump": True}], 1)
    assert early[:, 2].max() - EYE == pytest.approx(0.443 - 0.049 + 1, abs=5e-3)


def test_air_control_steers_in_the_air():
    floor()
    _, points = walked([{"jump": True, "right": 1}], 0.5, air_control=0.2)
    assert points[-1, 0] == pytest.approx(4 * (0.5 - (1 - math.exp(-0.5))), abs=1e-3)


def test_a_fall_is_braked_once_to_half_and_lands():
    floor()
    effect, points = walked([], 2, start=(0, 0, 11.65), per_second=120)
    heights, speeds = points[:, 2] - 1.65, -np.diff(points[:, 2]) * 120
    t = np.arange(len(heights)) / 120
    assert_allclose(heights[heights > 1], (10 - 4.905 * t * t)[heights > 1], atol=2e-3)
    braking = speeds[(heights[:-1] < 0.9) & (heights[1:] > 0.02)]
    assert np.all(np.diff(braking) < 0.3) and np.all(np.diff(braking) > -1.5)
    assert braking[-1] == pytest.approx(math.sqrt(2 * 9.81 * 10) / 2, rel=0.06)
    (landing,) = effect.events
    assert landing.name == "LANDING" and landing.frame < 1 + 24 * 1.5
    assert_allclose([*landing.position, heights[-1]], 0, atol=1e-4)


def test_the_view_turns_between_entries_and_its_pitch_is_held():
    floor()
    eye = camera(heading=0.5)
    eye.rotation_euler.x += 0.2
    inputs = [{"yaw": 0, "pitch": 0}, {"time": 0.5}, {"time": 1, "yaw": 4 * math.pi, "pitch": -2}]
    api.walk(eye, inputs=inputs)
    t = np.minimum(np.arange(0, 36, 0.5) / 24, 1)
    yaw, pitch = 0.5 + 4 * math.pi * t, np.maximum(0.2 - 2 * t, -math.radians(50))
    ahead = np.c_[-np.sin(yaw) * np.cos(pitch), np.cos(yaw) * np.cos(pitch), np.sin(pitch)]
    axes = play(matrix, eye, 1 + np.arange(0, 36, 0.5))
    assert_allclose(-axes[:, :3, 2], ahead, atol=4e-3)
    assert_allclose(axes[:, 2, 0], 0, atol=2e-3)


@pytest.mark.parametrize("is_instance", [False, True])
def test_at_a_run_it_slides_along_a_thin_wall(metre, is_instance):
    floor(metre=metre)
    wall = box((-50, 50), (0, 0.02) if is_instance else (4, 4.02), (0, 3), metre)
    if is_instance:
        instanced(wall, location=(0, 4 * metre, 0), scale=(-1, 1, 1))
    effect, points = walked(RUN, 3, metre, heading=-math.pi / 6, per_second=48)
    assert points[:, 1].max() == pytest.approx(3.7, abs=5e-3)
    assert_allclose(points[-1] - points[-49], (5, 0, 0), atol=2e-3)
    assert effect.report["blocked"] == []


@pytest.mark.parametrize(("width", "aside", "passes"), [(0.8, 0, 1), (0.8, 0.25, 1), (0.5, 0.1, 0)])
def test_it_goes_through_a_door_that_is_wide_enough(metre, width, aside, passes):
    floor(metre=metre), box((-9, 9), (4, 4.02), (2, 3), metre)
    box((-9, -width / 2), (4, 4.02), (0, 2), metre), box((width / 2, 9), (4, 4.02), (0, 2), metre)
    effect, points = walked(RUN, 2, metre, start=(aside, 0, EYE))
    if passes:
        assert points[-1, 1] > 15
    else:
        assert_allclose(points[-1], (0, 4 - math.sqrt(0.3**2 - 0.25**2), EYE), atol=3e-3)
        (blocked,) = effect.report["blocked"]
        assert_allclose(np.divide(blocked["position"], metre), (0, 3.834, 0), atol=0.01)
        assert "blocked" in effect.notes[0]


@pytest.mark.parametrize("speed", [1.4, 5, 10])
@pytest.mark.parametrize("way", [1, -1], ids=["up", "down"])
def test_stairs_are_taken_on_the_ground_and_without_judder(metre, speed, way):
    floor(metre=metre), stairs(0, 30, metre=metre)
    start = (0, -3, EYE) if way > 0 else (0, 11, 5.4 + EYE)
    seconds = math.ceil(15 / speed)
    effect, points = walked(
        FORWARD, seconds, metre, start, math.pi * (way < 0), 96, forward_speed=speed * metre
    )
    assert points[-1, 2] == pytest.approx(EYE + 5.4 * (way > 0), abs=1e-3)
    assert "LANDING" not in {event.name for event in effect.events}
    assert np.all(way * np.diff(points[:, 2]) > -2e-3)
    middle = points[(points[:, 1] > 2.6) & (points[:, 1] < 5.6)]
    assert np.ptp(middle[:, 2] - middle[:, 1] * 0.18 / 0.28) < 0.01
    assert_allclose(way * np.diff(middle[:, 1]) * 96, speed, rtol=0.1)


@pytest.mark.parametrize(
    ("rise", "settings", "climbs"),
    [(0.29, {}, 1), (0.35, {}, 0), (0.18, {"step_height": 0.1}, 0), (0.25, {"radius": 0.15}, 1)],
)
def test_the_step_height_is_kept_to(rise, settings, climbs):
    floor(), stairs(2, 1, rise)
    assert walked(FORWARD, 2, **settings)[1][-1, 2] == pytest.approx(EYE + rise * climbs, abs=1e-3)


def test_stairs_with_rounded_noses_and_open_risers():
    floor()
    for index in range(10):
        near, top = 2 + 0.26 * index, 0.18 * (index + 1)
        tread = box((-1, 1), (near, near + (0.3 if index < 9 else 30)), (top - 0.05, top))
        bevel = tread.modifiers.new("Nose", "BEVEL")
        bevel.width, bevel.segments = 0.02, 4
    effect, points = walked([*FORWARD, {"time": 2, "forward": -1}], 6)
    assert_allclose([points[:, 2].max(), points[-1, 2]], [EYE + 1.8, EYE], atol=1e-3)
    assert "LANDING" not in {event.name for event in effect.events}


def test_a_gentle_ramp_is_climbed_at_the_speed_of_the_slope_curve(metre):
    floor(metre=metre), ramp(30, 1, 90, metre)
    effect, points = walked(FORWARD, 4, metre)
    along = np.array([0, math.cos(math.pi / 6), 0.5])
    assert_allclose(points[72] - points[48], 5 * (1 - 30 / 90) * along, atol=0.01)
    effect.update(slope_curve=[(0, 1), (math.pi / 3, 0.2)])
    climbed = np.diff(path(effect.owner, [49, 73]), axis=0)[0] / metre
    assert_allclose(climbed, 5 * 0.6 * along, atol=0.01)


def test_it_stays_on_the_ground_at_a_run_downhill():
    floor(), ramp(40, 0, 30), box((-9, 9), (30, 40), (0, 30 * math.tan(math.radians(40))))
    top = 30 * math.tan(math.radians(40))
    effect, points = walked(RUN, 6, start=(0, 36, top + EYE), heading=math.pi)
    assert {event.name for event in effect.events} == {"FOOTFALL"}
    assert np.linalg.norm(points[72] - points[48]) == pytest.approx(10, abs=0.02)
    assert points[-1, 2] == pytest.approx(EYE, abs=1e-3)


@pytest.mark.parametrize("heading", [0, 0.6])
def test_a_steep_ramp_is_not_climbed_even_by_jumping(metre, heading):
    floor(metre=metre), ramp(60, 3, 10, metre)
    _, points = walked(RUN, 2, metre, heading=heading)
    assert_allclose(points[:, 2], EYE, atol=0.01)
    assert points[:, 1].max() == pytest.approx(3 - 0.3 * math.tan(math.pi / 6), abs=0.01)
    hops = [{**RUN[0], "time": 0.3 * index, "jump": True} for index in range(12)]
    _, points = walked(hops, 6, metre, heading=heading)
    assert points[:, 2].max() < EYE + 2
    assert points[-1, 2] == pytest.approx(EYE, abs=0.01)


def test_ceilings_stop_a_jump_and_a_low_beam_stops_a_walk():
    floor(), box((-9, 9), (-9, 9), (2.2, 2.22)), box((-9, 9), (4, 4.1), (1.2, 1.22))
    _, points = walked([{"jump": True}, {"time": 1, "forward": 1}], 3, per_second=120)
    assert points[:, 2].max() == pytest.approx(EYE + 0.4, abs=0.01)
    assert_allclose(points[-1], (0, 3.7, EYE), atol=2e-3)


def test_in_a_sharp_corner_it_comes_to_rest():
    floor()
    mesh_object(
        "Corner", [(x, y, z) for x, y in ((-1, 0), (0, 6), (1, 0)) for z in (0, 3)], CORNER_FACES
    )
    _, points = walked(RUN, 3, start=(0.2, 1, EYE))
    assert_allclose(points[48:], [(0, 6 - 0.3 * 37**0.5, EYE)] * 25, atol=5e-3)


CORNER_FACES = [(0, 1, 3, 2), (2, 3, 5, 4)]


def test_wedged_between_steep_slopes_it_can_still_jump():
    floor(z=-1)
    mesh_object("V", [(x, y, 3 * abs(x)) for x in (-1, 0, 1) for y in (-9, 9)], CORNER_FACES)
    inputs = [{"time": 2, "jump": True}]
    _, points = walked(inputs, 4, start=(0.2, 0, 6), air_jumps=0)
    rest = 0.3 * 10**0.5 - 0.3 + 1.65
    assert_allclose(points[[45, -1]], [(0, 0, rest)] * 2, atol=0.02)
    assert points[48:, 2].max() == pytest.approx(rest + 1, abs=0.03)


@pytest.mark.parametrize(("respawn", "places"), [("START", (0, 0)), ("SAFE", (4.5, 5.7))])
def test_it_respawns_after_falling_through_a_hole(metre, respawn, places):
    floor((-9, 6), metre), floor((30, 40), metre)
    effect, points = walked([*FORWARD, {"time": 1.8}], 4, metre, per_second=96, respawn=respawn)
    assert points[:, 2].min() == pytest.approx(EYE - 3, abs=0.1)
    assert places[0] <= points[-1, 1] <= places[1]
    back = np.argmax(np.diff(points[:, 2])) + 1
    assert_allclose(points[back:], np.tile([0, points[-1, 1], EYE], (385 - back, 1)), atol=1e-3)
    assert points[back - 1, 2] < EYE - 2.8
    assert effect.report["respawns"][0]["frame"] == pytest.approx(1 + back / 4, abs=0.25)


def test_a_long_fall_does_not_pass_through_a_thin_floor():
    floor(), floor(z=-5)
    assert walked([], 12, start=(0, 0, 500), cushion=0)[1][-1, 2] == pytest.approx(1.65, abs=1e-3)


def test_far_from_the_origin_and_across_a_large_level():
    floor((-1000, 1000)).location.x = 5000
    box((4000, 6000), (300, 300.02), (0, 3))
    _, points = walked(RUN, 33, start=(5000, 0, EYE), per_second=1)
    assert_allclose(points[[20, 33]], [(5000, 198, EYE), (5000, 299.7, EYE)], atol=3e-3)


def test_the_head_bobs_only_when_asked_and_footfalls_alternate():
    floor()
    effect, points = walked([*FORWARD, {"time": 4}], 6, head_bob=0.04, per_second=96)
    assert_allclose(np.ptp(points[96:384, [0, 2]], axis=0), (0.04, 0.08), atol=3e-3)
    assert_allclose(points[[0, -1]][:, [0, 2]], [(0, EYE)] * 2, atol=1e-3)
    feet = np.array([event.position for event in effect.events])
    assert_allclose(feet[:, 1], 0.8 + 1.6 * np.arange(12), atol=0.045)
    assert_allclose(feet[:, [0, 2]], [(-0.1, 0), (0.1, 0)] * 6, atol=1e-4)
    frames = [event.frame for event in effect.events[3:10]]
    assert_allclose(path(effect.owner, frames)[:, 2], EYE - 0.04, atol=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_no_input_takes_it_into_or_through_clutter(seed):
    random = np.random.default_rng(seed)
    solids = [box((-6, 6), (-6, 6), (0, 4))]
    for _ in range(40):
        solids.append(box(*((-half, half) for half in random.uniform(0.01, 0.8, 3))))
        angle, way = random.uniform(0, 7), random.uniform(2.5, 7)
        solids[-1].location = way * math.cos(angle), way * math.sin(angle), random.uniform(-0.5, 2)
        solids[-1].rotation_euler = random.uniform(-1, 1, 3) * random.integers(0, 2)
    inputs = [
        {"time": index / 2, "forward": 1, "run": index % 3 > 0, "jump": random.random() < 0.3}
        | {"yaw": index / 3 + random.uniform(-1, 1)}
        for index in range(120)
    ]
    effect, points = walked(inputs, 60, smoothing=seed / 2)
    assert effect.report["distance"] > 100 and not effect.report["respawns"]
    assert np.all(np.abs(points - (0, 0, 2.7)) < (5.86, 5.86, 1.9))
    for solid in solids[1:]:
        local = (points - solid.location) @ np.array(solid.matrix_world)[:3, :3]
        outside = np.maximum(np.abs(local) - np.array(solid.dimensions) / 2, 0)
        assert np.linalg.norm(outside, axis=1).min() > 0.12
