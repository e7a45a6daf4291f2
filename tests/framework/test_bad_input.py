import math

import bpy
import numpy as np
import pytest
from examples import motion_of
from hoses import poly_curve
from scenery import assign, cube, empty, key, mover, select, snapshot

import motion_addon
from motion_addon import api

NAN = math.nan
LINE = [(0, 0, 0), (1, 0, 0)]


def deleted():
    obj = bpy.data.objects.new("Gone", None)
    bpy.data.objects.remove(obj)
    return obj


REFUSED = {
    "no object": (lambda obj: api.add_spring(None), "needs obj"),
    "a name for an object": (lambda obj: api.explode("Cube"), "must be an object"),
    "data for an object": (lambda obj: api.flip([obj.data]), "must be an object"),
    "a deleted object": (lambda obj: api.add_spring(deleted()), "deleted"),
    "nothing to flip": (lambda obj: api.flip([]), "nothing to flip"),
    "flipped twice": (lambda obj: api.flip([obj, obj]), "twice"),
    "no list": (lambda obj: api.flip(3), "must be a list"),
    "no target": (lambda obj: api.add_hose(obj, None), "needs target"),
    "one end twice": (lambda obj: api.add_hose(obj, obj), "the same"),
    "no such bone": (lambda obj: api.add_hose((obj, "Arm"), (0, 0, 0)), "no bone"),
    "one point": (lambda obj: api.add_curve([obj]), "at least 2"),
    "no points": (lambda obj: api.add_curve([]), "at least 2"),
    "flat points": (lambda obj: api.add_curve([(0, 0), (1, 1)]), "3 numbers"),
    "no tangents": (lambda obj: api.add_curve(LINE, kind="HERMITE"), "tangent"),
    "NaN point": (lambda obj: api.add_curve([(0, 0, NAN), obj]), "finite"),
    "NaN": (lambda obj: api.add_spring(obj, bounce=NAN), "bounce must be a number"),
    "infinity": (lambda obj: api.flip([obj], duration=math.inf), "duration must be"),
    "text for a number": (lambda obj: api.add_spring(obj, duration="1"), "duration must be"),
    "a fraction": (lambda obj: api.add_hose(obj, LINE[1], segments=2.5), "whole number"),
    "zero duration": (lambda obj: api.add_spring(obj, duration=0), "duration must be"),
    "zero length": (lambda obj: api.add_hose(obj, LINE[1], length=0), "length must be"),
    "unknown choice": (lambda obj: api.add_curve(LINE, kind="NURBS"), "one of SMOOTH"),
    "unknown setting": (lambda obj: api.add_spring(obj, bouce=0.2), "Did you mean bounce"),
    "no scene": (lambda obj: api.add_spring(obj, scene="Scene"), "must be a scene"),
    "both models": (lambda obj: api.add_spring(obj, k=1, bounce=0.2), "not both"),
    "diverging": (lambda obj: api.add_spring(obj, k=4.2), "diverge"),
    "reversed spring": (lambda obj: api.add_spring(obj, frame_start=9, frame_end=2), "before"),
    "reversed hose": (lambda obj: api.add_hose(obj, LINE[1], frame_start=99), "before"),
    "reversed explode": (lambda obj: api.explode(obj, frame_start=9, frame_end=2), "after"),
    "endless range": (lambda obj: api.add_spring(obj, frame_end=10**6), "100,000"),
    "endless flip": (lambda obj: api.flip([obj], frame_start=1_048_570), "earlier"),
    "absurd segments": (lambda obj: api.add_hose(obj, LINE[1], segments=10**9), "1,024"),
    "absurd hose": (lambda obj: api.add_hose(obj, LINE[1], segments=999, frame_end=9999), "times"),
    "absurd curve": (lambda obj: api.add_curve(np.zeros((10**6, 3))), "10,000"),
    "absurd integer": (lambda obj: api.add_curve([(10**400, 0, 0), obj]), "finite"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_bad_arguments_are_refused(case):
    attempt, message = REFUSED[case]
    obj = mover()
    before = snapshot()
    with pytest.raises(api.MotionError, match=message):
        attempt(obj)
    assert snapshot() == before


def in_edit_mode():
    obj = mover()
    bpy.ops.object.mode_set(mode="EDIT")
    return obj


def without_faces():
    obj = mover()
    obj.data.clear_geometry()
    return obj


def with_nan_vertex():
    obj = cube()
    obj.data.vertices.foreach_set("co", [NAN] * 24)
    return obj


def huge():
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=150, y_subdivisions=150)
    return bpy.context.object


def camera():
    bpy.ops.object.camera_add()
    return bpy.context.object


ADD = {
    "curve": lambda obj: api.add_curve([obj, (1, 2, 3)]),
    "hose": lambda obj: api.add_hose((1, 2, 3), obj),
    "spring": api.add_spring,
    "flip": lambda obj: api.flip([obj]),
    "explode": api.explode,
    "shatter": lambda obj: api.shatter(obj, cells=3, duration=0.1),
    "deal": lambda obj: api.deal([obj], layout="CIRCLE", frame_start=20),
    "follow": lambda obj: api.follow_path([obj], bpy.data.objects["Path"]),
    "burst": lambda obj: api.add_burst([(1, (0, 0, 0))], particle=obj, count=2),
}
# Each awkward object, with the effects that refuse it. The others must work.
AWKWARD = {
    "edit mode": (in_edit_mode, {"explode", "shatter"}),
    "empty mesh": (without_faces, {"explode", "shatter", "burst"}),
    "camera": (camera, {"explode", "shatter", "burst"}),
    "zero scale": (lambda: mover(scale=(0, 0, 0)), {"flip", "explode", "shatter", "burst"}),
    "flat": (lambda: mover(scale=(1, 1, 0)), {"flip", "explode", "shatter"}),
    "NaN location": (lambda: assign(cube(), location=(NAN, 0, 0)), set(ADD) - {"burst"}),
    "NaN vertex": (with_nan_vertex, {"flip", "explode", "shatter", "deal", "burst"}),
    "huge mesh": (huge, set()),
    "far away": (lambda: key(cube(), "location", {1: (1e5, 0, 0), 9: (1e5, 5, 0)}), set()),
    "in no scene": (lambda: bpy.data.objects.new("Loose", None), set(ADD)),
}


@pytest.mark.parametrize("name", ADD)
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_objects_work_or_are_refused(case, name):
    make, refusing = AWKWARD[case]
    poly_curve(LINE).name = "Path"
    obj = make()
    before = repr(snapshot())
    if name in refusing:
        with pytest.raises(api.MotionError):
            ADD[name](obj)
    else:
        effect = ADD[name](obj)
        assert bpy.context.mode == ("EDIT_MESH" if case == "edit mode" else "OBJECT")
        assert not effect.is_stale
        if case not in {"empty mesh", "camera", "NaN location", "NaN vertex", "huge mesh"}:
            assert np.isfinite(motion_of(effect)).all()
        effect.remove()
    assert repr(snapshot()) == before


def test_a_refused_update_keeps_the_old_settings():
    effect = api.add_spring(mover(), bounce=0.3)
    for change in ({"bounce": 0.6, "nope": 1}, {"k": 99}, {"frame_end": -5}, {"obj": empty()}):
        before = snapshot()
        with pytest.raises(api.MotionError):
            effect.update(**change)
        assert snapshot() == before
    assert (effect.settings.bounce, effect.settings.model, effect.is_stale) == (
        0.3,
        "DAMPED",
        False,
    )


def test_a_range_of_one_frame_works(scene):
    scene.frame_end = 1
    poly_curve(LINE).name = "Path"
    obj = mover()
    effects = [add(obj) for add in ADD.values()]
    api.bake_all()
    assert not any(effect.is_stale for effect in effects)


def test_the_api_says_when_it_is_not_registered():
    select()
    motion_addon.unregister()
    with pytest.raises(api.MotionError, match="register"):
        api.add_curve(LINE)
