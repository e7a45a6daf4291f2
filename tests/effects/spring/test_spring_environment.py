"""Gravity and wind, as springs and ropes read them."""

import math

import bpy
import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose
from rigs import tailed, tails
from scenery import assign, cube, empty, evaluated, go, joints, key, path, play

from motion_addon import api

OMEGA = 2 * math.pi / 0.5
PLACES = np.array([(1, 0.5, 1), (0.2, 0.1, 2), (-2, 1, 0.5), (0.5, -1, -1.5)])


def wind(**settings):
    bpy.ops.object.effector_add(type="WIND", rotation=(0.2, 0.3, 0))
    assign(bpy.context.object.field, **{"strength": 10, "flow": 0, "seed": 1, **settings})
    return bpy.context.object


def felt_by_springs(places=PLACES, frames=(1,)):
    """The accelerations, by frame and place, that stiff springs show by their deflection."""
    found = []
    for place in places:
        obj = empty(location=place)
        effect = api.add_spring(obj, wind=1, duration=0.1, bounce=0)
        found.append((path(obj, frames) - place) * (2 * math.pi / 0.1) ** 2)
        effect.remove()
    return np.swapaxes(found, 0, 1)


def felt_by_particles(places=PLACES):
    """The accelerations of Blender's own particles of unit mass, which have barely moved."""
    mesh = bpy.data.meshes.new("Emitter")
    mesh.from_pydata(np.asarray(places).tolist(), [], [])
    emitter = bpy.data.objects.new("Emitter", mesh)
    bpy.context.scene.collection.objects.link(emitter)
    settings = emitter.modifiers.new("Particles", "PARTICLE_SYSTEM").particle_system.settings
    assign(settings, count=len(places), frame_start=1, frame_end=1, normal_factor=0, timestep=1e-3)
    assign(settings, emit_from="VERT", use_emit_random=False, integrator="EULER")
    settings.effector_weights.gravity = 0

    def velocities(obj):
        return [p.velocity[:] for p in evaluated(obj).particle_systems[0].particles]

    _, before, after = play(velocities, emitter, [1, 2, 3])
    bpy.data.objects.remove(emitter)
    return (after - before) / 1e-3


@pytest.mark.parametrize(
    "settings",
    [
        {"shape": "PLANE", "falloff_power": 1},
        {"shape": "POINT", "falloff_power": 2, "use_min_distance": True, "distance_min": 1.7},
        {"shape": "LINE", "falloff_power": 1},
        {"shape": "LINE", "use_max_distance": True, "distance_max": 1.2, "radial_falloff": 2},
        {"shape": "LINE", "falloff_type": "TUBE", "falloff_power": 1, "radial_falloff": 2},
        {"falloff_type": "CONE", "radial_falloff": 0.3, "use_radial_max": True, "radial_max": 70},
        {"z_direction": "POSITIVE"},
        {"apply_to_location": False},
    ],
)
def test_wind_falls_off_as_for_blenders_particles(settings):
    wind(**settings)
    assert_allclose(felt_by_springs()[0], felt_by_particles(), atol=0.01)


@pytest.mark.parametrize(("strength", "noise"), [(10, 1), (0, 5)])
def test_noise_has_the_range_and_mean_of_blenders(scene, strength, noise):
    wind(strength=strength, noise=noise).rotation_euler = (0, 0, 0)
    theirs = felt_by_particles(np.zeros((2000, 3)))[:, 2]
    scene.frame_end = 240
    ours = felt_by_springs(PLACES[:1], range(1, 241))[:, 0, 2]
    assert theirs.min() - 0.03 * noise < ours.min() < ours.max() < theirs.max() + 0.03 * noise
    assert np.ptp(ours) > 0.7 * np.ptp(theirs)
    assert ours.mean() == pytest.approx(theirs.mean(), abs=0.03 * noise)


def in_nested_collections(scene, obj):
    outer, inner = bpy.data.collections.new("Outer"), bpy.data.collections.new("Inner")
    scene.collection.children.link(outer)
    outer.children.link(inner)
    obj.users_collection[0].objects.unlink(obj)
    inner.objects.link(obj)
    return bpy.context.view_layer.layer_collection.children["Outer"]


SWITCHES = {
    "excluded": (lambda obj, entry: assign(entry, exclude=True), False),
    "collection disabled": (lambda obj, entry: assign(entry.collection, hide_viewport=True), False),
    "disabled": (lambda obj, entry: assign(obj, hide_viewport=True), False),
    "hidden": (lambda obj, entry: obj.hide_set(True), True),
    "collection hidden": (lambda obj, entry: assign(entry, hide_viewport=True), True),
    "not rendered": (lambda obj, entry: assign(obj, hide_render=True), True),
    "included in an excluded one": (
        lambda obj, entry: assign(assign(entry, exclude=True).children[0], exclude=False),
        True,
    ),
}


@pytest.mark.parametrize("name", SWITCHES)
def test_a_field_is_off_when_it_is_for_blenders_particles(scene, name):
    switch, blows = SWITCHES[name]
    field = wind()
    entry = in_nested_collections(scene, field)
    effect = api.add_spring(empty(), wind=1)
    switch(field, entry)
    assert effect.is_stale != blows
    theirs = felt_by_particles()
    assert theirs.any() == blows
    assert_allclose(felt_by_springs(PLACES[:1])[0], theirs[:1], atol=0.01)


def test_a_field_counts_while_any_rendered_view_layer_has_it(scene):
    in_nested_collections(scene, wind()).exclude = True
    other = scene.view_layers.new("Other")
    other.layer_collection.children["Outer"].exclude = False
    obj = empty()
    effect = api.add_spring(obj, wind=1)
    assert np.linalg.norm(path(obj, [1])) == pytest.approx(10 / OMEGA**2, rel=1e-3)
    with bpy.context.temp_override(view_layer=other):
        assert not effect.is_stale
    other.use = False
    assert effect.is_stale
    assert_allclose(path(effect.bake().owner, [1]), 0, atol=1e-7)


def test_a_field_does_not_blow_its_own_object():
    field = wind()
    api.add_spring(field, wind=1)
    assert_allclose(path(field, [1, 20]), 0, atol=1e-7)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("hide_viewport", (True, False), (0, 10 / 3)),
        ("field.apply_to_location", (True, False), (10 / 3, 0)),
        ("field.falloff_power", (0, 2), (10, 10 / 9)),
        ("field.use_max_distance", (False, True), (10 / 3, 0)),
        ("field.shape", ("PLANE", "LINE"), (10 / 3, 10 / 2)),
        ("field.z_direction", ("NEGATIVE", "BOTH"), (0, 10 / 3)),
    ],
)
def test_keyed_settings_of_a_field_act_over_time(capfd, name, values, expected):
    field = assign(wind(falloff_power=1), rotation_euler=(0, 0, 0))
    struct = field.field if "." in name else field
    key(struct, name.removeprefix("field."), dict(zip((10, 20), values, strict=True)), "CONSTANT")
    effect = api.add_spring(empty(), wind=1)
    for frame in (1, 30):
        go(frame)
        assert not effect.is_stale
        assert_allclose(felt_by_springs([(1, 0, 2)], [5, 40])[:, 0, 2], expected, atol=0.02)
    # Blender complains of any keyed field in a scene without rigid bodies.
    capfd.readouterr()


def test_settings_that_are_not_used_get_a_note():
    wind(use_absorption=True)
    assert "Absorption" in api.add_spring(empty(), wind=1).notes[0]


def keyed(scene):
    key(scene, "gravity", {1: (0, 0, -4), 10: (0, 0, 0)}, "CONSTANT")


def toggled(scene):
    scene.gravity = (0, 0, -4)
    key(scene, "use_gravity", {1: True, 10: False}, "CONSTANT")


def driven(scene):
    scene.driver_add("gravity", 2).driver.expression = "-4 * (frame < 10)"


@pytest.mark.parametrize("animate", [keyed, toggled, driven])
def test_gravity_that_ends_releases_an_object_and_a_bone(scene, animate):
    animate(scene)
    go(30)
    obj, (rig, names) = cube(), tailed(1)
    effects = [api.add_spring(obj, gravity=0.5), api.add_spring(rig, bones=names, gravity=0.5)]
    frames = np.arange(1, 40)
    # A jump is taken to be in the middle of the 1/120 s step in which it is seen.
    sag = 2 / OMEGA**2 * (oracles.step_response((frames - 10) / 24 + 1 / 240, 0.5, 0.5) - 1)
    assert_allclose(path(obj, frames)[:, 2], sag, atol=2e-4)
    assert_allclose(tails(rig, names, frames)[:, 0, 2] - 1, sag, atol=2e-4)
    go(1)
    assert not any(effect.is_stale for effect in effects)
    key(scene, "gravity", {40: (1, 0, 0)})
    assert all(effect.is_stale for effect in effects)


def test_a_rope_follows_keyed_gravity(scene):
    scene.frame_end = 72
    key(scene, "gravity", {2: (0, 0, -40), 40: (30, 0, -40)})
    go(60)
    effect = api.add_hose((0, 0, 0), None, mode="ROPE", length=0.5, segments=6)
    first, last = play(joints, effect.owner, [1, 72])[:, -1]
    assert_allclose(first, (0, 0, -0.5), atol=1e-3)
    assert_allclose(last, (0.3, 0, -0.4), atol=5e-3)
    go(1)
    assert not effect.is_stale


def test_deforming_colliders_share_one_memory_limit(monkeypatch):
    first, second = cube(location=(5, 0, 0)), cube(location=(9, 0, 0))
    for obj in (first, second):
        key(obj.modifiers.new("Swell", "DISPLACE"), "strength", {-5: 0, 55: 1}, "LINEAR")
    # Enough for eight vertices over 80 frames.
    monkeypatch.setattr("motion_addon.blender.physics.colliders.MAX_STORED_BYTES", 8 * 12 * 80)
    effect = api.add_spring(empty(), colliders=[first])
    with pytest.raises(api.MotionError, match="simpler meshes"):
        effect.update(colliders=[first, second])


def test_reading_keyed_gravity_leaves_a_rigid_body_simulation_as_it_is(scene):
    key(scene, "gravity", {1: (0, 0, -9), 20: (3, 0, 5)})
    body = cube()
    bpy.ops.rigidbody.object_add()
    # Blender steps the bodies and the gravity's keys in no fixed order, so wind moves this one.
    scene.rigidbody_world.effector_weights.gravity = 0
    bpy.ops.object.effector_add(type="WIND")
    bpy.context.object.field.strength = 100
    frames = range(1, 49)
    before = path(body, frames)
    assert before[-1, 2] > 1
    scene.rigidbody_world.time_scale = 1  # This frees the cache.
    go(1)
    api.add_spring(empty(), gravity=1)
    assert_allclose(path(body, frames), before, atol=1e-5)
