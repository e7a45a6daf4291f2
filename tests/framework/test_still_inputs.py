"""What never changes is not animated, and whatever Blender plays differently over time is."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scenery import assign, curves_in, empty, go, key, mover, path

from motion_addon import api
from motion_addon.blender.animation import drivers
from motion_addon.blender.animation.drivers import Property, WorldPosition
from motion_addon.blender.evaluation.dependencies import Trace
from motion_addon.blender.evaluation.properties import is_animated

pytestmark = pytest.mark.every_version

FRAMES = [1, 2.5, 4, 7, 12, 30]


def driven(expression, **variables):
    obj = empty("Driven")
    drivers.drive(obj, "location", 0, expression, **variables)
    return obj


def flat():
    return key(empty(), "location", {3: (1, 2, 3), 10: (1, 2, 3)})


def first_curve(obj):
    return curves_in(obj.animation_data.action)[0]


def with_slider(obj):
    obj["slider"] = 2.0
    return obj


def posed_by_action(target):
    obj = empty("Posed")
    action = mover("Recorded").animation_data.action
    constraint = assign(obj.constraints.new("ACTION"), target=target, action=action, max=3)
    assign(constraint, transform_channel="LOCATION_X", frame_start=1, frame_end=10)
    if hasattr(action, "slots"):
        constraint.action_slot = action.slots[0]
    else:
        action.id_root = "OBJECT"
    return obj


def with_a_bent_handle():
    obj = flat()
    point = assign(first_curve(obj).keyframe_points[0], handle_right_type="FREE")
    point.handle_right.y += 1
    return obj


def with_noise():
    obj = flat()
    first_curve(obj).modifiers.new("NOISE")
    obj.animation_data.action.update_tag()
    return obj


def elastic():
    obj = flat()
    assign(first_curve(obj).keyframe_points[0], interpolation="ELASTIC", amplitude=1)
    return obj


def in_a_fading_strip():
    obj = flat()
    animation = obj.animation_data
    strip = animation.nla_tracks.new().strips.new("Flat", 3, animation.action)
    strip.blend_in, animation.action = 5, None
    return obj


def by_the_context():
    obj = driven("x")
    variable = obj.animation_data.drivers[0].driver.variables.new()
    assign(variable, name="x", type="CONTEXT_PROP").targets[0].data_path = "frame_current"
    return obj


STILL = {
    "constant": lambda: driven("2"),
    "position": lambda: driven("x", x=WorldPosition(empty(location=(2, 0, 0)), "", 0)),
    "slider": lambda: driven("x", x=Property(with_slider(empty()), '["slider"]')),
    "matrix": lambda: driven("x", x=Property(flat(), "matrix_world[3][1]")),
    "chain": lambda: driven("x", x=Property(driven("2"), "location[0]")),
    "flat keys": flat,
    "action": lambda: posed_by_action(empty(location=(1.5, 0, 0))),
}
MOVING = {
    "frame": lambda: driven("frame / 2"),
    "scene": lambda: driven("x", x=Property(bpy.context.scene, "frame_current")),
    "subframe": lambda: driven("x", x=Property(bpy.context.scene, "frame_subframe")),
    "context": by_the_context,
    "position": lambda: driven("x", x=WorldPosition(mover(), "", 0)),
    "matrix": lambda: driven("x", x=Property(mover(), "matrix_world[3][0]")),
    "chain": lambda: driven("x", x=Property(driven("frame"), "location[0]")),
    "handle": with_a_bent_handle,
    "noise": with_noise,
    "elastic": elastic,
    "strip": in_a_fading_strip,
    "action": lambda: posed_by_action(mover()),
}


def counts_as_animated(obj):
    trace = Trace(bpy.context.scene)
    trace.place(obj)
    return trace.animated


@pytest.mark.parametrize("case", STILL)
def test_what_has_only_constant_inputs_is_still(case):
    obj = STILL[case]()
    points = path(obj, FRAMES)
    assert points.any() and not np.ptp(points, axis=0).any()
    assert not counts_as_animated(obj)


@pytest.mark.parametrize("case", MOVING)
def test_what_changes_with_time_is_animated(case):
    obj = MOVING[case]()
    assert counts_as_animated(obj)
    # Blender runs a driver on the subframe only when something else makes it.
    assert case == "subframe" or np.ptp(path(obj, FRAMES), axis=0).any()


def test_a_driver_that_needs_python_is_animated():
    assert counts_as_animated(driven("2 ** 2"))


def test_a_property_with_flat_keys_is_read_from_them_and_not_as_it_stands():
    assert is_animated(bpy.context.scene, flat(), "location")


def test_a_path_on_still_controls_goes_stale_and_follows_once_one_is_keyed():
    curve = api.add_curve([(0, 0, 0), (4, 0, 0)], controls=True)
    rider = empty()
    trip = api.follow_path([rider], curve, frame_start=1, duration=1)
    assert_allclose(path(rider, [1, 13, 25]), [(0, 0, 0), (2, 0, 0), (4, 0, 0)], atol=1e-3)
    key(curve.settings.points[1], "location", {1: (4, 0, 0), 10: (8, 0, 0)})
    go(1)
    assert trip.is_stale
    trip.bake()
    assert_allclose(path(rider, [13, 25]), [(4, 0, 0), (8, 0, 0)], atol=1e-3)
