import math

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigs import tailed, tails
from scenery import empty, evaluated, key, path, play

from motion_addon import api

pytestmark = pytest.mark.solver

CYCLE = {"frame_start": 1, "frame_end": 25, "loop": True}
FRAMES = np.arange(1, 25.1, 0.5)
SWAY = "0.2*sin(2*pi*(frame-1)/24)"


def drive(struct, data_path, *expressions):
    for index, expression in enumerate(expressions):
        struct.driver_add(data_path, index).driver.expression = expression
    return struct


def steady_sine(frames, duration, bounce):
    """The periodic response to a sine of one cycle a second, and of size 0.2."""
    omega, rate = 2 * math.pi / duration, 2 * math.pi
    gain = omega**2 / (omega**2 - rate**2 + 2j * (1 - bounce) * omega * rate)
    return 0.2 * np.imag(gain * np.exp(1j * rate * (frames - 1) / 24))


@pytest.mark.parametrize("bounce", [0, 0.6, 0.98])
@pytest.mark.parametrize("speed", [0, 3])
def test_an_object_is_in_its_periodic_state_from_the_first_frame_and_repeats(bounce, speed):
    obj = drive(empty(), "location", SWAY, f"{speed}*(frame-1)/24")
    effect = api.add_spring(obj, duration=0.8, bounce=bounce, **CYCLE)
    frames = np.arange(-10, 60, 0.7)
    x, y, _ = path(obj, frames).T
    assert_allclose(x, steady_sine(frames, 0.8, bounce), atol=3e-4)
    assert_allclose(y, speed * ((frames - 1) / 24 - (1 - bounce) * 0.8 / math.pi), atol=5e-4)
    assert (effect.report, effect.notes) == ({"seam": 0}, [])


def test_a_classic_spring_loops_as_it_would_after_many_cycles():
    looped, long = (drive(empty(), "location", SWAY, "frame/9") for _ in range(2))
    api.add_spring(looped, k=0.05, damping=0.98, **CYCLE)
    api.add_spring(long, k=0.05, damping=0.98, frame_start=1 - 24 * 20, frame_end=25)
    assert_allclose(path(looped, FRAMES), path(long, FRAMES), atol=1e-3)


def test_a_number_loops():
    obj = empty()
    for frame in np.arange(-1, 27.1, 0.5):
        obj["dial"] = 0.2 * math.sin(2 * math.pi * (frame - 1) / 24)
        obj.keyframe_insert('["dial"]', frame=frame)
    api.add_spring(obj, data_path='["dial"]', duration=0.8, bounce=0.9, **CYCLE)
    frames = np.arange(1, 48, 0.7)
    values = play(lambda o: evaluated(o)["dial"], obj, frames)
    assert_allclose(values, steady_sine(frames, 0.8, 0.9), atol=1e-3)


def test_an_undamped_spring_in_time_with_its_loop_is_refused():
    with pytest.raises(api.MotionError, match="Lower the bounce"):
        api.add_spring(drive(empty(), "location", SWAY), duration=0.5, bounce=1, **CYCLE)


def walker(travel):
    rig, names = tailed(6)
    bob = "0.05*sin(4*pi*(frame-1)/24)"
    if travel == "circle":
        rig.parent = drive(empty(), "rotation_euler", "0", "0", "frame/40")
        drive(rig.pose.bones["Root"], "location", f"3+{SWAY}", bob)
    else:
        drive(rig.pose.bones["Root"], "location", SWAY, bob, f"{travel}*frame/24")
    return rig, names


@pytest.mark.parametrize("travel", [0, 2, "circle"])
@pytest.mark.parametrize("feel", [{"bounce": 0.9, "duration": 0.8}, {"drag": 0.3, "stretch": 0.2}])
def test_a_chain_loops_as_it_would_after_many_cycles(travel, feel):
    looped, names = walker(travel)
    long, _ = walker(travel)
    effect = api.add_spring(looped, bones=names, gravity=1, **feel, **CYCLE)
    api.add_spring(long, bones=names, gravity=1, **feel, frame_start=1 - 24 * 12, frame_end=48)
    frames = np.arange(1, 48, 0.5)
    assert_allclose(tails(looped, names, frames), tails(long, names, frames), atol=2e-3)
    assert effect.report["seam"] < 1e-5


@pytest.mark.parametrize("travel", [0, 2])
def test_position_and_velocity_match_at_the_seam(travel):
    rig, names = walker(travel)
    api.add_spring(rig, bones=names, bounce=0.8, **CYCLE)
    start, end = tails(rig, names, [1, 1.05, 1.1]), tails(rig, names, [24.9, 24.95, 25])
    assert_allclose(end[-1] - start[0], [(0, -travel, 0)] * 6, atol=1e-5)
    leaving, arriving = (np.gradient(points, axis=0, edge_order=2) for points in (start, end))
    assert_allclose(leaving[0], arriving[-1], atol=0.01 * np.abs(leaving).max())


def test_a_loop_with_contacts_closes_and_reports_what_was_left():
    rig, names = walker(2)
    floor = {"use_floor": True, "floor_height": 0.7, "radius": 0.05}
    effect = api.add_spring(rig, bones=names, preset="HAIR", **floor, **CYCLE)
    points = tails(rig, names, FRAMES)
    assert_allclose(points[-1] - points[0], [(0, -2, 0)] * 6, atol=1e-5)
    assert points[..., 2].min() == pytest.approx(0.75, abs=5e-3)
    assert effect.report["seam"] < 2e-3


def test_a_seam_that_cannot_close_is_reported():
    """A floor that only rises leaves the object higher at the end of every cycle."""
    obj = empty(location=(0, 0, 0.1))
    bpy.ops.mesh.primitive_cube_add()
    lift = drive(bpy.context.object, "location", "0", "0", "-1+0.5*(frame-1)/24")
    effect = api.add_spring(obj, colliders=[lift], radius=0.1, duration=60, **CYCLE)
    assert_allclose(*path(obj, [1, 25]), atol=1e-5)
    assert effect.report["seam"] > 1e-4
    assert "did not close" in effect.notes[0]


def sprung_cycle(kind, **settings):
    """A spring on keys that repeat from 1 to 25, and a function that reads what it moves."""
    places = {1: 0, 7: 0.3, 19: -0.3, 25: 0}
    if kind == "bones":
        rig, names = tailed(3, places)
        return api.add_spring(rig, bones=names, **settings), lambda: tails(rig, names, FRAMES)
    obj = key(empty(), "location", {frame: (x, 0, 0) for frame, x in places.items()})
    number = {"data_path": "location[0]"} if kind == "number" else {}
    return api.add_spring(obj, **number, **settings), lambda: path(obj, FRAMES)


@pytest.mark.parametrize("kind", ["bones", "object", "number"])
def test_a_range_that_ends_one_frame_early_finds_the_cycle(kind):
    _, expected = sprung_cycle(kind, **CYCLE)
    effect, found = sprung_cycle(kind, **CYCLE | {"frame_end": 24})
    assert_allclose(found(), expected(), atol=1e-4)
    assert "from frame 1 to 25" in effect.notes[0] and not effect.is_stale


@pytest.mark.parametrize("kind", ["bones", "object", "number"])
def test_a_range_with_no_cycle_in_reach_says_so(kind):
    effect, _ = sprung_cycle(kind, loop=True, frame_start=4, frame_end=9)
    assert "does not loop" in effect.notes[0]
