"""What the buttons choose. Without a window, `is_clicked` stands for `invoke`."""

import bpy
import numpy as np
import pytest
from hoses import lengths, poly_curve
from numpy.testing import assert_allclose
from rigs import chain, skeleton, tailed
from scenery import card, cube, empty, go, joints, key, matrix, path, select, vertices

from motion_addon import api
from motion_addon.ui.adding.click import click_properties
from motion_addon.ui.effect_ui import families

DEFAULT_VIEW = 18


def click(name, **properties):
    """The new effect, if there is one."""
    before = api.effects()
    getattr(bpy.ops.motion, name)(is_clicked=True, **properties)
    return next((effect for effect in api.effects() if effect not in before), None)


def tiles(count):
    first = card("Tile 0")
    others = [bpy.data.objects.new(f"Tile {index}", first.data) for index in range(1, count)]
    for index, tile in enumerate(others, 1):
        bpy.context.scene.collection.objects.link(tile)
        tile.location = 2 * (index % 20), 2 * (index // 20), 0
    select(first, *others)
    return [first, *others]


def title():
    bpy.ops.object.text_add()
    text = bpy.context.object
    text.data.body, text.data.extrude, text.data.bevel_depth = "Motion Toolkit", 0.1, 0.02
    return text


def pose(rig, *names):
    select(rig)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="DESELECT")
    for name in names:
        bpy.ops.object.select_pattern(pattern=name)


@pytest.mark.parametrize(
    ("button", "clicked", "scripted"),
    [
        ("add_hose", "Hose", "Hose"),
        ("add_rope", "Rope", "Hose"),
        ("add_snake", "Snake", "Hose"),
        ("explode", "Cube Explode", "Cube Explode"),
        ("assemble", "Cube Assemble", "Cube Explode"),
        ("exploded_view", "Cube Exploded View", "Cube Explode"),
    ],
)
def test_a_click_names_things_after_its_button_and_a_script_does_not(button, clicked, scripted):
    source = cube()
    for is_clicked, name in ((True, clicked), (False, scripted)):
        select(source)
        getattr(bpy.ops.motion, button)(is_clicked=is_clicked)
        (effect,) = api.effects()
        assert effect.owner.name == name and not effect.is_stale
        if effect.kind == "HOSE":
            assert all(made.name.startswith(name) for made in effect.created)
        effect.remove()


@pytest.mark.parametrize("button", ["deal", "flip", "explode", "assemble", "exploded_view"])
def test_the_default_cube_moves_from_the_current_frame(button, scene):
    scene.frame_end = 100
    source = cube()
    go(30)
    effect = click(button)
    moved = source if button in {"deal", "flip"} else effect.created[-1]
    early, start, later = path(moved, [1, 30, 38])
    assert_allclose(early, start, atol=1e-6)
    assert np.linalg.norm(later - start) > 0.2 or button == "assemble"
    assert effect.settings.frame_start == 30 and effect.notes == []


@pytest.mark.parametrize("button", ["deal", "flip", "explode"])
def test_a_click_on_the_last_frame_leaves_a_second_to_play(button):
    cube()
    go(48)
    assert click(button).settings.frame_start == 24


@pytest.mark.parametrize("button", ["add_spring", "add_snake"])
def test_what_follows_a_still_object_says_so_until_that_is_animated(button):
    leader = cube()
    effect = click(button)
    assert [note[:26] for note in effect.notes] == ["Nothing moves yet. Animate"]
    key(leader, "location", {1: (0, 0, 0), 10: (4, 0, 0)})
    assert effect.bake().notes == []


def posed_bone():
    rig, names = tailed(2)
    pose(rig, names[0])


def faceless_mesh():
    cube().data.clear_geometry()


@pytest.mark.parametrize(
    "selected",
    [
        select,
        posed_bone,
        faceless_mesh,
        lambda: select(empty()),
        lambda: select(poly_curve([(0, 0, 0), (1, 0, 0)])),
    ],
)
def test_an_unsuitable_selection_gets_a_result_or_a_message(selected):
    for button in (button for family in families() for button in family.buttons):
        name = button.operator.removeprefix("motion.")
        properties = getattr(bpy.ops.motion, name).get_rna_type().properties.keys()
        if click_properties().keys() - properties:
            continue
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.scene.frame_end = 12
        selected()
        before, message = len(bpy.data.objects), ""
        try:
            click(name, click_view_distance=DEFAULT_VIEW)
        except RuntimeError as error:
            message = str(error)
        assert "Traceback" not in message
        assert (len(bpy.data.objects) == before) == bool(message), (name, message)


def test_springs_on_bones_and_numbers_say_when_nothing_moves():
    rig, names = tailed()
    bones = api.add_spring(rig, bones=names)
    held = empty()
    key(held, "empty_display_size", {1: 2, 10: 2})
    number = api.add_spring(held, data_path="empty_display_size")
    assert all(effect.notes[0].startswith("Nothing moves") for effect in (bones, number))
    key(rig, "location", {1: (0, 0, 0), 10: (1, 0, 0)})
    key(held, "empty_display_size", {10: 3})
    assert bones.bake().notes == number.bake().notes == []


def test_a_deal_or_a_spread_that_moves_nothing_says_so():
    deal = api.deal([cube()])
    assert "already in its place" in deal.notes[0]
    deal.owner.location.x = 3
    assert deal.bake().notes == []
    spread = api.explode(cube(), pieces="LOOSE", direction="SPREAD")
    assert "cannot spread" in spread.notes[0]
    assert spread.update(pieces="FACES").notes == []


def test_one_object_is_dealt_beside_itself_and_only_then_can_be_gathered():
    source = cube(location=(1, 2, 3))
    with pytest.raises(RuntimeError, match="Select several objects, or deal it first"):
        click("gather")
    click("deal")
    gather = click("gather")
    places = path(source, [gather.settings.frame_start, 48])
    assert_allclose(places, [(5, 2, 3), (1, 2, 3)], atol=1e-4)


def test_a_snake_reaches_out_from_under_its_head():
    cube()
    body = joints(click("add_snake").owner)
    assert lengths(body).sum() == pytest.approx(3 * 2, abs=1e-3)
    assert np.linalg.norm(body[0] - body[-1]) > 4


def test_a_flip_of_400_tiles_ends_with_the_scene(scene):
    last = tiles(400)[-1]
    go(10)
    effect = click("flip")
    assert effect.events[-1].frame == pytest.approx(48, abs=1e-3)
    go(48)
    assert matrix(last)[2, 2] == pytest.approx(-1)


def test_a_deck_is_dealt_flipped_and_gathered_within_the_default_scene(scene):
    scene.frame_end = 250
    click("add_deck")
    moves = [click(button) for button in ("deal", "flip", "gather")]
    assert [move.events[-1].frame for move in moves] == pytest.approx([73, 145, 217], abs=1e-3)
    assert moves[0].settings.layout == "GRID"


def test_scripts_and_given_times_keep_their_stagger():
    objects = tiles(30)
    bpy.ops.motion.flip()
    (scripted,) = api.effects()
    assert scripted.events[-1].frame == pytest.approx(1 + 24 * (0.6 + 2.9), abs=1e-3)
    scripted.remove()
    select(*objects)
    assert click("flip", stagger=0.2).events[-1].frame == pytest.approx(1 + 24 * 6.4, abs=1e-3)


def test_a_script_still_gives_the_layout():
    tiles(3)
    bpy.ops.motion.deal(layout="FAN")
    assert api.effects()[0].settings.layout == "FAN"


def test_a_trip_along_a_path_still_takes_the_rest_of_the_scene(scene):
    scene.frame_end = 250
    select(cube(), poly_curve([(0, 0, 0), (4, 0, 0)]))
    assert click("follow_path").settings.duration == pytest.approx(249 / 24)


@pytest.mark.parametrize("is_converted", [False, True])
def test_a_bevelled_title_explodes_into_shards(is_converted):
    title()
    if is_converted:
        bpy.ops.object.convert(target="MESH")
    assert click("explode").report["pieces"] == 120


def test_an_exploded_view_takes_one_object_apart_by_its_parts_or_else_its_faces():
    title().data.body = "Moon"
    assert click("exploded_view").report["pieces"] == 4
    select(cube())
    faces = click("exploded_view").created[1:]
    go(48)
    distances = [np.linalg.norm(vertices(face).mean(axis=0)) for face in faces]
    assert_allclose(distances, [1 + 2] * 6, atol=1e-4)


@pytest.mark.parametrize(("distance", "scale"), [(DEFAULT_VIEW, 10), (0.5, 1)])
def test_a_deck_suits_the_view_but_is_never_below_life_size(distance, scale):
    click("add_deck", count=2, click_view_distance=distance)
    assert_allclose(bpy.context.object.dimensions, scale * np.array([64, 89, 0.3]) / 1000, 1e-4)


def test_new_things_come_out_on_top_of_what_hides_the_cursor():
    cube()
    curve = click("add_curve", click_view_distance=DEFAULT_VIEW)
    assert min(point.location.z for point in curve.settings.points) == pytest.approx(1)
    curve.remove()
    burst = click("add_burst", click_view_distance=DEFAULT_VIEW)
    assert_allclose(burst.events[0].position, (0, 0, 1), atol=1e-5)
    assert burst.settings.size == pytest.approx(3 * 1.5 * 0.3)
    burst.remove()
    click("add_deck", count=1, click_view_distance=DEFAULT_VIEW)
    assert vertices(bpy.context.object)[:, 2].min() == pytest.approx(1, abs=1e-5)


def test_the_cursor_stays_in_a_room_and_under_a_roof():
    cube("Room", scale=(10, 10, 10))
    cube("Roof", location=(0, 0, 3))
    card("Canopy", location=(0, 0, 1))
    burst = click("add_burst", click_view_distance=DEFAULT_VIEW)
    assert burst.events[0].position == (0, 0, 0)


@pytest.mark.parametrize("make_end", [empty, lambda *a, **k: cube(*a, scale=(0.1,) * 3, **k)])
def test_a_rope_lies_on_the_other_selected_meshes(make_end):
    ends = [make_end(name, location=(x, 0, 1.2)) for name, x in (("West", -3), ("East", 3))]
    crate = cube("Crate")
    select(crate, *ends)
    with pytest.raises(RuntimeError, match="two ends at most"):
        bpy.ops.motion.add_rope()
    rope = click("add_rope")
    assert [rope.settings.anchor, rope.settings.target, *rope.settings.colliders] == [*ends, crate]
    assert joints(rope.owner)[16, 2] > 1 and rope.notes == []


def test_a_rope_along_a_curve_ends_only_at_meshes_near_the_curves_ends():
    curve = poly_curve([(-3, 0, 0), (-1, 0, 2), (1, 0, 2), (3, 0, 0)])
    post, crate = cube("Post", location=(3, 0, 0), scale=(0.1,) * 3), cube("Crate")
    select(curve, post, crate)
    settings = click("add_rope").settings
    assert (settings.anchor, settings.colliders) == (post, (crate,))


def test_a_spring_on_the_first_bone_of_a_chain_takes_the_chain():
    rig, names = tailed(4, {1: 0, 9: 1})
    for selected, options, expected in (
        (names[:1], {}, names),
        (names[:2], {}, names[:2]),
        (names[:1], {"use_chain": False}, names[:1]),
    ):
        pose(rig, *selected)
        effect = click("add_spring", **options)
        assert list(effect.settings.bones) == expected
        effect.remove()
    bpy.ops.motion.add_spring()
    assert list(api.effects()[0].settings.bones) == names[:1]


def test_a_chain_ends_at_a_fork_and_before_another_spring():
    prongs = [chain(2, (0, 1, 1), (x, 2, 1), f"Prong{x}", "Tail.1") for x in (0, 1)]
    rig = skeleton(chain(2) | prongs[0] | prongs[1])
    api.add_spring(rig, bones=["Prong0.1"])
    pose(rig, "Tail.0")
    assert click("add_spring").settings.bones == ("Tail.0", "Tail.1")
    pose(rig, "Prong0.0")
    assert click("add_spring").settings.bones == ("Prong0.0",)


def test_a_chain_passes_through_hidden_bones():
    rig, names = tailed(3)
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    mechanism = bones.new("Mechanism")
    mechanism.head, mechanism.tail = bones[names[1]].head, bones[names[1]].tail
    mechanism.parent = bones[names[0]]
    bones[names[1]].use_connect = False
    bones[names[1]].parent = mechanism
    pose(rig, "Mechanism")
    bpy.ops.pose.hide()
    pose(rig, names[0])
    assert list(click("add_spring").settings.bones) == names
