import bpy
import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose
from rigs import overridden
from scenery import (
    assign,
    cube,
    curves_in,
    duplicate,
    empty,
    evaluated,
    go,
    key,
    play,
    reload,
    rig,
    snapshot,
)

from motion_addon import api
from motion_addon.blender import compat

FRAMES = np.arange(1, 48.1, 0.25)
STEP = oracles.step_response((FRAMES - 5) / 24, 0.5, 0.6)
FEEL = {"duration": 0.5, "bounce": 0.6}


def values(data, data_path, frames=FRAMES):
    return play(lambda root: np.array(evaluated(root).path_resolve(data_path)), data, frames)


def step_custom(struct, name, low=1.0, high=2.0):
    data_path = f'["{bpy.utils.escape_identifier(name)}"]'
    for frame, value in ((1, low), (5, high)):
        struct[name] = value
        struct.keyframe_insert(data_path, frame=frame)
    for curve in curves_in(struct.id_data.animation_data.action):
        curve.keyframe_points[0].interpolation = "CONSTANT"
    go(1)
    return data_path


def step(struct, name):
    key(struct, name, {1: 1, 5: 2}, "CONSTANT")


def camera():
    bpy.ops.object.camera_add()
    step(bpy.context.object.data, "lens")
    return bpy.context.object, "data.lens"


def light():
    bpy.ops.object.light_add()
    step(bpy.context.object.data, "energy")
    return bpy.context.object, "data.energy"


def shape_key():
    obj = cube()
    obj.shape_key_add()
    step(assign(obj.shape_key_add(name='Smile "1"'), slider_max=3), "value")
    return obj, 'data.shape_keys.key_blocks["Smile \\"1\\""].value'


def custom():
    obj = empty()
    return obj, step_custom(obj, '大小 "x\\]')


def bone_property():
    obj = rig()
    return obj, 'pose.bones["Tip"]' + step_custom(obj.pose.bones["Tip"], "curl")


def material():
    obj = cube()
    obj.data.materials.append(bpy.data.materials.new("Glow"))
    node = compat.shader_nodes(obj.active_material).nodes["Principled BSDF"]
    step(node.inputs["Emission Strength"], "default_value")
    socket = 'nodes["Principled BSDF"].inputs["Emission Strength"]'
    return obj, f"material_slots[0].material.node_tree.{socket}.default_value"


def world():
    data = bpy.context.scene.world = bpy.data.worlds.new("World")
    step(compat.shader_nodes(data).nodes["Background"].inputs[1], "default_value")
    return data, 'node_tree.nodes["Background"].inputs[1].default_value'


def of_the_scene():
    step(bpy.context.scene.cycles, "film_exposure")
    return bpy.context.scene, "cycles.film_exposure"


def component():
    return key(empty(), "scale", {1: (1, 1, 1), 5: (3, 2, 3)}, "CONSTANT"), "scale[1]"


NUMBERS = [
    camera,
    light,
    shape_key,
    custom,
    bone_property,
    material,
    world,
    of_the_scene,
    component,
]


@pytest.mark.parametrize("make", NUMBERS)
def test_a_number_springs_survives_a_reload_and_is_restored(make, tmp_path):
    data, data_path = make()
    go(8)
    before = snapshot()
    effect = api.add_spring(data, data_path=data_path, **FEEL)
    assert_allclose(values(data, data_path), 1 + STEP, atol=3e-4)
    assert not effect.is_stale
    effect.update(bounce=0.2).remove()
    assert snapshot() == before
    assert data.path_resolve(data_path) == evaluated(data).path_resolve(data_path) == 2
    effect = api.add_spring(data, data_path=data_path, **FEEL)
    reload(tmp_path)
    assert not effect.is_stale
    assert_allclose(values(effect.settings.obj, data_path), 1 + STEP, atol=3e-4)


@pytest.mark.parametrize("make", NUMBERS)
def test_a_number_converts_to_plain_keys(make):
    data, data_path = make()
    objects = list(bpy.data.objects)
    api.add_spring(data, data_path=data_path, **FEEL).to_keyframes()
    assert_allclose(values(data, data_path), 1 + STEP, atol=5e-4)
    assert (list(bpy.data.objects), len(bpy.data.actions)) == (objects, 2)


def test_an_array_springs_whole_or_by_component():
    obj = key(empty(), "color", {1: (0, 0, 0, 1), 5: (1, 2, 3, 1)}, "CONSTANT")
    effect = api.add_spring(obj, data_path="color", **FEEL)
    assert_allclose(values(obj, "color")[:, :3], STEP[:, None] * (1, 2, 3), atol=1e-3)
    effect.update(data_path="color[1]")
    assert len(obj.animation_data.drivers) == 1
    assert_allclose(values(obj, "color[1]"), 2 * STEP, atol=1e-3)


def test_outside_its_range_the_number_follows_its_keys():
    obj, data_path = camera()
    key(obj.data, "lens", {30: 9, 90: 20}, "LINEAR")
    frames = [1, 7, 10, 21, 40, 70, 200]
    plain = values(obj, data_path, frames)
    api.add_spring(obj, data_path=data_path, frame_start=10, frame_end=20)
    assert_allclose(values(obj, data_path, frames), plain, atol=3e-3)


def test_editing_the_keys_makes_it_stale_and_what_reads_it_follows():
    obj, data_path = custom()
    reader = empty()
    driver = assign(reader.driver_add("location", 0).driver, type="SUM")
    assign(driver.variables.new().targets[0], id=obj, data_path=data_path)
    second, first = api.add_spring(reader), api.add_spring(obj, data_path=data_path, **FEEL)
    api.bake_all()
    curves_in(obj.animation_data.action)[0].keyframe_points[1].co.y = 3
    assert api.bake_all() == [first, second]
    assert_allclose(values(obj, data_path), 1 + 2 * STEP, atol=5e-4)


def test_a_renamed_shape_key_is_followed_and_a_deleted_one_is_named():
    obj, data_path = shape_key()
    effect = api.add_spring(obj, data_path=data_path, **FEEL)
    block = obj.data.shape_keys.key_blocks[1]
    block.name, data_path = "Grin", 'data.shape_keys.key_blocks["Grin"].value'
    assert (effect.settings.data_path, effect.is_stale) == (data_path, False)
    assert_allclose(values(effect.bake().owner, data_path), 1 + STEP, atol=3e-4)
    obj.shape_key_remove(block)
    assert effect.missing_inputs == [f"Cube: {data_path}"]
    effect.remove()
    assert list(bpy.data.objects) == [obj]


@pytest.mark.parametrize("make", [camera, shape_key, custom])
def test_a_duplicate_has_a_spring_of_its_own(make):
    obj, data_path = make()
    effect = api.add_spring(obj, data_path=data_path, **FEEL)
    (twin,) = duplicate(obj)
    (copy,) = set(api.effects()) - {effect}
    effect.remove()
    assert (copy.owner, copy.is_stale) == (twin, False)
    assert_allclose(values(twin, data_path), 1 + STEP, atol=3e-4)


def test_beside_other_drivers_a_custom_property_never_loses_its_value():
    obj, data_path = custom()
    obj.driver_add("location", 0).driver.expression = "frame"
    effect = api.add_spring(obj, data_path=data_path, **FEEL)
    assert not effect.is_stale
    # Blender's race spoils about one evaluation in 40,000, unless the driver waits for it.
    played = values(obj, data_path, [7, 11] * 60_000).reshape(-1, 2)
    assert np.ptp(played, axis=0).tolist() == [0, 0]


def test_an_override_springs_only_if_its_driver_would_be_saved(tmp_path):
    (obj,) = overridden(lambda: component()[0], tmp_path)
    with pytest.raises(api.MotionError, match="reloading"):
        api.add_spring(obj, data_path="scale[1]")
    bpy.ops.wm.read_homefile(use_empty=True)
    (obj,) = overridden(empty, tmp_path)
    key(obj, "scale", {1: (1, 1, 1), 5: (2, 2, 2)}, "CONSTANT")
    effect = api.add_spring(obj, data_path="scale", **FEEL)
    reload(tmp_path)
    assert_allclose(values(effect.owner, "scale[1]"), 1 + STEP, atol=3e-4)


def test_linked_data_is_refused(tmp_path):
    (obj,) = overridden(lambda: camera()[0], tmp_path)
    with pytest.raises(api.MotionError, match="linked"):
        api.add_spring(obj, data_path="data.lens")


@pytest.mark.parametrize(
    ("data_path", "message"),
    [
        *(
            (path, "no number")
            for path in ("nothing", "name", "hide_render", "location[3]", "data")
        ),
        *((path, "no number") for path in ('["x', "matrix_world", "modifiers", "location.x", "[")),
        ("data.clip_end", "no keys"),
        ("location[0]", "has a driver"),
        ("data.lens", "has a driver or a spring"),
        (7, "must be a path"),
    ],
)
def test_a_bad_path_is_refused(data_path, message):
    obj, sprung = camera()
    api.add_spring(obj, data_path=sprung)
    obj.driver_add("location", 0)
    before = snapshot()
    with pytest.raises(api.MotionError, match=message):
        api.add_spring(obj, data_path=data_path)
    assert snapshot() == before
