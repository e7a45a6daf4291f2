import bpy
import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose
from scenery import (
    assign,
    card,
    cube,
    curves_in,
    duplicate,
    empty,
    go,
    joints,
    key,
    mover,
    path,
    play,
    reload,
    rig,
    snapshot,
)

from motion_addon import api
from motion_addon.framework import lifecycle, staleness


class Rigged:
    """An object that depends on a bone, a constraint on a mesh, and a driver."""

    def __init__(self):
        self.armature, self.ground, self.dial = rig(), cube("Ground"), empty("Dial")
        self.bone = key(self.armature.pose.bones["Root"], "location", {1: (0, 0, 0), 9: (1, 0, 0)})
        self.obj = mover(parent=self.armature, parent_type="BONE", parent_bone="Tip")
        self.constraint = assign(self.obj.constraints.new("SHRINKWRAP"), target=self.ground)
        self.bevel = self.ground.modifiers.new("Bevel", "BEVEL")
        self.dial["size"] = 1.0
        self.driver = self.obj.driver_add("scale", 0).driver
        assign(self.driver.variables.new().targets[0], id=self.dial, data_path='["size"]')
        self.driver.expression = "var"
        self.curve = curves_in(self.obj.animation_data.action)[0]
        self.scene = bpy.context.scene


CHANGES = {
    "key": lambda r: assign(r.curve.keyframe_points[1], co=(12, 3)),
    "interpolation": lambda r: assign(r.curve.keyframe_points[0], interpolation="LINEAR"),
    "curve modifier": lambda r: r.curve.modifiers.new("NOISE"),
    "muted curve": lambda r: assign(r.curve, mute=True),
    "unkeyed channel": lambda r: assign(r.obj, rotation_euler=(1, 0, 0)),
    "parent": lambda r: assign(r.armature, location=(0, 1, 0)),
    "bone key": lambda r: key(r.bone, "location", {20: (0, 2, 0)}),
    "bone pose": lambda r: assign(r.bone, scale=(2, 2, 2)),
    "constraint": lambda r: assign(r.constraint, distance=0.5),
    "new constraint": lambda r: r.obj.constraints.new("LIMIT_LOCATION"),
    "target's mesh": lambda r: assign(r.ground.data.vertices[0], co=(-2, -2, -2)),
    "target's modifier": lambda r: r.ground.modifiers.new("Subdivision", "SUBSURF"),
    "modifier's width": lambda r: assign(r.bevel, width=0.3),
    "expression": lambda r: assign(r.driver, expression="2*var"),
    "driving property": lambda r: r.dial.__setitem__("size", 2.0),
    "frame rate": lambda r: assign(r.scene.render, fps_base=1.001),
    "frame range": lambda r: assign(r.scene, frame_end=60),
    "deleted layer": lambda r: r.obj.constraints.remove(r.obj.constraints[-1]),
}
NO_CHANGES = {
    "frame": lambda r: go(6.5),
    "unrelated object": lambda r: mover("Other"),
    "unrelated keys": lambda r: key(r.obj, "color", {1: (1, 0, 0, 1)}),
    "selected key": lambda r: assign(r.curve.keyframe_points[0], select_control_point=False),
    "selected vertex": lambda r: assign(r.ground.data.vertices[0], select=False),
    "folded panel": lambda r: assign(r.constraint, show_expanded=False),
    "unread property": lambda r: assign(r.dial, location=(1, 1, 1)),
}


@pytest.mark.parametrize("change", [*CHANGES, *NO_CHANGES])
def test_stale_means_that_an_input_changed(change):
    rigged = Rigged()
    effect = api.add_spring(rigged.obj)
    (CHANGES | NO_CHANGES)[change](rigged)
    assert effect.is_stale == (change in CHANGES)
    assert api.bake_all() == ([effect] if change in CHANGES else [])
    assert not effect.is_stale


STEP = {1: 1.0, 5: 2.0}


def spring_that_answers_the_step(obj):
    """Adds one, and checks its motion and that scrubbing leaves it up to date."""
    effect = api.add_spring(obj, duration=0.4, bounce=0.6)
    frames = np.arange(1, 24, 0.5)
    swing = oracles.step_response((frames - 5) / 24, 0.4, 0.6)
    assert_allclose(path(obj, frames)[:, 0], 1 + swing, atol=2e-4)
    go(9)
    assert not effect.is_stale
    return effect


def stepping_location():
    return key(empty(), "location", {f: (x, 0, 0) for f, x in STEP.items()}, "CONSTANT")


def stepping_lens():
    bpy.ops.object.camera_add()
    key(bpy.context.object.data, "lens", STEP, "CONSTANT")
    return bpy.context.object


def stepping_shape_key():
    obj = cube()
    obj.shape_key_add()
    key(assign(obj.shape_key_add(name="a.matrix"), slider_max=2), "value", STEP, "CONSTANT")
    return obj


@pytest.mark.parametrize(
    ("make", "data_path"),
    [
        (stepping_location, "location[0]"),
        (stepping_location, "location.x"),
        (stepping_location, "matrix_world[3][0]"),
        (stepping_lens, "data.lens"),
        (stepping_shape_key, 'data.shape_keys.key_blocks["a.matrix"].value'),
    ],
)
def test_a_driver_leads_to_the_keys_behind_its_path(make, data_path):
    source, obj = make(), empty("Driven")
    driver = assign(obj.driver_add("location", 0).driver, type="SUM")
    assign(driver.variables.new().targets[0], id=source, data_path=data_path)
    effect = spring_that_answers_the_step(obj)
    (keyed,) = (a for a in bpy.data.actions if len(curves_in(a)[0].keyframe_points) == 2)
    curves_in(keyed)[0].keyframe_points[1].co.x = 7
    assert effect.is_stale


def test_a_spring_reads_a_path_that_follows_an_object():
    end, rider = stepping_location(), empty("Rider")
    curve = api.add_curve([(0, 0, 0), end]).owner
    curve.data.use_path = True
    follow = rider.constraints.new("FOLLOW_PATH")
    assign(follow, target=curve, use_fixed_location=True, offset_factor=1)
    effect = spring_that_answers_the_step(rider)
    key(end, "location", {20: (4, 0, 0)})
    assert effect.is_stale


def test_geometry_nodes_inputs_and_nodes_count():
    source = cube()
    tree = bpy.data.node_groups.new("Grow", "GeometryNodeTree")
    for direction in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=direction, socket_type="NodeSocketGeometry")
    level = tree.interface.new_socket("Level", socket_type="NodeSocketInt").identifier
    first, middle, last = map(
        tree.nodes.new, ("NodeGroupInput", "GeometryNodeSubdivideMesh", "NodeGroupOutput")
    )
    for start, end in ((0, 0), (1, 1)):
        tree.links.new(first.outputs[start], middle.inputs[end])
    tree.links.new(middle.outputs[0], last.inputs[0])
    modifier = assign(source.modifiers.new("Nodes", "NODES"), node_group=tree)
    effect = api.explode(source)
    middle.location, middle.select = (100, 100), False
    assert not effect.is_stale
    if hasattr(modifier, "properties"):
        getattr(modifier.properties.inputs, level).value = 1
    else:
        modifier[level] = 1
    assert api.bake_all() == [effect]
    assert len(effect.created) == 25
    middle.mute = True
    assert effect.is_stale


def test_a_given_range_does_not_follow_the_scene(scene):
    effect = api.add_spring(mover(), frame_end=30)
    scene.frame_end = 100
    assert not effect.is_stale
    assert (effect.settings.frame_start, effect.settings.frame_end) == (1, 30)


def test_bake_all_goes_in_dependency_order():
    leader, follower = mover(), empty("Follower")
    late = api.add_spring(follower)
    hose = api.add_hose(empty(location=(0, 0, 1)), leader, length=6)
    early = api.add_spring(leader)
    assign(follower, parent=hose.owner, parent_type="BONE", parent_bone="Segment.016")
    early.update(bounce=0.8)
    assert api.bake_all() == [hose, late]
    assert api.bake_all() == []
    frames = np.arange(1, 48, 3.3)
    assert_allclose(play(joints, hose.owner, frames)[:, -1], path(leader, frames), atol=6e-4)


def test_a_cycle_is_named():
    first, second = api.add_hose((0, 0, 0), (1, 0, 0)), api.add_hose((0, 1, 0), (1, 1, 0))
    for one, other in ((first, second), (second, first)):
        assign(
            one.settings.target, parent=other.owner, parent_type="BONE", parent_bone="Segment.001"
        )
    with pytest.raises(api.MotionError, match=r'cycle: "Hose.*" -> "Hose.*" -> "Hose'):
        api.bake_all()


def test_a_duplicated_card_keeps_its_place_in_the_stagger():
    cards = [card("A"), card("B")]
    effect = api.flip(cards, stagger=0.5)
    frames = np.arange(1, 30)
    before = path(cards[1], frames)
    (twin,) = duplicate(cards[1])
    effect.remove()
    (adopted,) = api.effects()
    assert adopted.settings.objects == (twin,)
    assert_allclose(path(twin, frames), before, atol=1e-6)
    adopted.bake()
    assert_allclose(path(twin, frames), before, atol=1e-5)


def link_asset(tmp_path):
    collection = bpy.data.collections.new("Asset")
    collection.objects.link(mover())
    collection.use_fake_user = True
    library = str(tmp_path / "library.blend")
    bpy.ops.wm.save_as_mainfile(filepath=library)
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.collections = ["Asset"]
    return wanted.collections[0]


def test_two_overrides_of_one_object_keep_their_own_settings(tmp_path):
    asset, context = link_asset(tmp_path), bpy.context
    effects = []
    for bounce in (0.1, 0.8):
        instance = empty(instance_type="COLLECTION", instance_collection=asset)
        override = asset.override_hierarchy_create(
            context.scene, context.view_layer, reference=instance, do_fully_editable=True
        )
        effects.append(api.add_spring(override.objects[0], bounce=bounce))
    frames = np.arange(1, 30)
    before = [path(effect.owner, frames) for effect in effects]
    reload(tmp_path)
    assert [effect.settings.bounce for effect in effects] == [0.1, 0.8]
    assert not any(effect.is_stale for effect in effects)
    assert_allclose([path(effect.owner, frames) for effect in effects], before, atol=1e-6)
    effects[0].update(bounce=0.8)
    assert_allclose(path(effects[0].owner, frames), before[1], atol=1e-6)


def test_linked_objects_can_be_read_but_not_changed(tmp_path):
    asset = link_asset(tmp_path)
    bpy.context.scene.collection.children.link(asset)
    linked = asset.objects[0]
    before = snapshot()
    for add in (api.add_spring, api.flip, api.explode):
        with pytest.raises(api.MotionError, match="read-only"):
            add(linked)
    hose = api.add_hose((0, 0, 1), linked)
    assert_allclose(play(joints, hose.owner, [10])[0, -1], (3, 1, 0), atol=4e-4)
    hose.remove()
    assert snapshot() == before


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_fingerprint_from_another_blender_is_replaced_only_if_it_holds(is_edited, scene):
    obj = mover()
    effect = api.add_spring(obj)
    (loaded,) = lifecycle.in_scene(scene)
    stored, own = loaded.host.motion_effect, loaded.fingerprint
    stored.fingerprint = foreign = "1.0 " + own.partition(" ")[2]
    obj.delta_location.x += is_edited
    assert effect.is_stale == is_edited
    staleness.restamp(*lifecycle.in_scene(scene))
    assert stored.fingerprint == (foreign if is_edited else own)
