import bpy
import numpy as np
import pytest
from hoses import poly_curve
from numpy.testing import assert_allclose
from scenery import (
    assign,
    empty,
    evaluated,
    go,
    key,
    matrix,
    path,
    select,
    snapshot,
    text,
    vertices,
)
from walls import starts

from motion_addon import api


def says(title):
    return [letter.name.split(" ", 2)[2] for letter in title.objects]


def faces(objects):
    """The middle of each face in the world, by its material."""
    found = {}
    for obj in objects:
        mesh, world = evaluated(obj).to_mesh(), matrix(obj)
        slots = [slot.name for slot in obj.material_slots] or [""]
        for face in mesh.polygons:
            name = slots[min(face.material_index, len(slots) - 1)]
            found.setdefault(name, []).append(world[:3] @ [*face.center, 1])
    return {name: np.sort(points, axis=0) for name, points in found.items()}


def counts():
    return [len(getattr(bpy.data, name)) for name in ("objects", "meshes", "curves", "actions")]


@pytest.mark.every_version
@pytest.mark.parametrize(
    ("by", "wanted"),
    [
        ("CHARACTER", ["A", "V", "i", "é", "e\u0301", "j", "!", '"']),
        ("WORD", ["AVié", "e\u0301", 'j!"']),
        ("LINE", ["AVié  e\u0301", 'j!"']),
    ],
)
def test_the_objects_are_in_reading_order_and_together_are_the_text(by, wanted):
    source = text(' AVié  e\u0301\n\nj!"', extrude=0.1, bevel_depth=0.01, bevel_resolution=0)
    assign(source.data, align_x="CENTER", space_character=0.8, shear=0.2)
    assign(source, location=(1, 2, 3), rotation_euler=(1.5, 0, 0.4), scale=(2, -1, 1))
    for name in ("Red", "Blue"):
        source.data.materials.append(bpy.data.materials.new(name))
    assign(source.data.body_format[2], material_index=1, kerning=9, use_underline=True)
    whole = faces([source])
    title = api.split_text(source, by=by)
    assert says(title) == wanted and source.hide_render and not title.is_stale
    parts = faces(title.objects)
    assert parts.keys() == whole.keys() == {"Red", "Blue"}
    for name, points in whole.items():
        assert_allclose(parts[name], points, atol=1e-5)
    for letter in title.objects:
        corners = np.array(letter.bound_box)
        assert_allclose(corners.min(axis=0), -corners.max(axis=0), atol=1e-5)


@pytest.mark.parametrize("kind", ["SOLIDIFY", "REMESH", "CURVE"])
def test_modifiers_and_curves_shape_the_letters_and_a_dot_stays_with_its_own(kind):
    source = text("i l", extrude=0.05 * (kind == "REMESH"))
    if kind == "CURVE":
        source.data.follow_curve = poly_curve([(0, 0, 0), (2, 1, 0)])
    elif kind == "REMESH":
        assign(source.modifiers.new(kind, kind), mode="VOXEL", voxel_size=0.03)
    else:
        assign(source.modifiers.new(kind, kind), material_offset_rim=2)
    count = len(vertices(source))
    dotted, plain = map(vertices, api.split_text(source).objects)
    assert len(dotted) + len(plain) == count
    assert dotted[:, 0].max() < plain[:, 0].min() + 0.3 * (kind == "CURVE")
    assert np.ptp(dotted[:, 1]) > 0.5


def test_a_line_ends_where_a_text_box_wraps_it_and_the_origin_can_be_at_the_bottom():
    source = text("one two. 'x three")
    source.data.text_boxes[0].width = 5.5
    title = api.split_text(source, by="LINE", pivot="BOTTOM")
    assert says(title) == ["one two. 'x", "three"]
    assert [vertices(o)[:, 1].min() - matrix(o)[1, 3] for o in title.objects] == pytest.approx(
        [0, 0], abs=1e-6
    )


def animated(body):
    source = text(body)
    title = api.split_text(source)
    drop = api.animate_in(title.objects, offset=(0, 0, 2), stagger=0.125, duration=0.5)
    api.animate_out(title.objects, offset=(3, 0, 0), gap=0.25, stagger=0, duration=0.25)
    for letter in title.objects:
        api.add_spring(letter, bounce=0.7)
    return source, title, drop


@pytest.mark.parametrize("update", ["bake", "bake_all", "auto_update"])
@pytest.mark.parametrize("body", ["Tilt L", "I"])
def test_retyping_gives_what_starting_with_that_text_would(body, update):
    def result(title):
        return counts(), says(title), [path(o, [1, 9, 20, 40]) for o in title.objects]

    wanted = result(animated(body)[1])
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 48
    source, title, _ = animated("lit")
    source.data.body = body
    assert title.is_stale
    {"bake": title.bake, "bake_all": api.bake_all, "auto_update": bpy.ops.motion.auto_update}[
        update
    ]()
    got = result(title)
    assert got[:2] == wanted[:2]
    assert_allclose(got[2], wanted[2], atol=1e-3)
    assert not any(effect.is_stale for effect in api.effects())
    assert title.notes == api.clean_up() == []


def test_a_cancelled_retyping_changes_nothing_and_remove_takes_the_moves_along():
    before = counts()
    source, title, _ = animated("lit")
    for body in ("till", "T"):
        source.data.body = body
        stale, job = snapshot(), title.update_in_steps()
        while next(job) < 0.65:
            pass
        job.close()
        assert snapshot() == stale
    title.remove()
    assert not api.effects() and not source.hide_render
    assert counts() == [before[0] + 1, before[1], before[2] + 1, before[3]]


def test_a_new_letter_joins_what_its_whole_word_has():
    source = text("IT LI")
    title = api.split_text(source)
    first_word = api.flip(title.objects[1::-1], stagger=0.25)
    last_letter = api.animate_in(title.objects[-1:])
    source.data.body = "ITH LIZ"
    title.bake()
    assert first_word.objects == title.objects[2::-1]
    assert_allclose(starts(title.objects[:3]), [13, 7, 1])
    assert last_letter.objects == title.objects[4:5]
    source.data.body = "ITH"
    title.bake()
    assert api.effects() == [title, first_word]


def test_what_is_built_on_a_letter_stays_with_it_and_is_not_lost_unasked():
    source = text("LT")
    title = api.split_text(source)
    letter, child, red = title.objects[1], empty("Child"), bpy.data.materials.new("Red")
    child.parent, letter.name = letter, "My T"
    letter.data.materials.append(red)
    key(letter, "location", {1: (0, 0, 0), 9: (0, 0, 1)})
    x = matrix(letter)[0, 3]
    source.data.body = "WILT"
    title.bake()
    go(9)
    assert title.objects[3] == letter == child.parent and letter.name == "My T"
    assert letter.active_material == red and matrix(letter)[2, 3] == 1 and matrix(letter)[0, 3] > x
    source.data.body = "WIL"
    bpy.ops.motion.auto_update()
    assert title.is_stale and len(title.objects) == 4
    assert "My T" in title.bake().notes[0] and child.parent is None


def test_only_retyping_renames_the_letters():
    source = text("LT")
    title = api.split_text(source)
    source.name = "Credit"
    assert title.bake().objects[0].name == "Title 001 L"
    source.data.body = "LI"
    assert title.bake().objects[0].name == "Credit 001 L"


def test_a_deleted_letter_returns_to_its_moves():
    _, title, drop = animated("LIT")
    bpy.data.objects.remove(title.objects[1])
    title.bake()
    assert says(title) == ["L", "I", "T"] and drop.objects == title.objects
    assert not drop.is_stale


def test_a_move_that_no_longer_fits_holds_up_nothing():
    source = text("LT")
    title = api.split_text(source)
    api.animate_in(title.objects, stagger=0.5, duration=0.5)
    api.animate_out(title.objects, stagger=0, frame_start=26)
    source.data.body = "WILT"
    assert "overlap" in title.bake().notes[0] and len(title.objects) == 4


def test_assemble_keeps_dots_and_accents_with_their_letters():
    select(text("ié j!"))
    bpy.ops.motion.assemble()
    (logo,) = api.effects()
    assert logo.report["pieces"] == 4
    assert logo.update(pieces="LOOSE").report["pieces"] == 8


def test_bad_texts_are_refused():
    for source, message in [
        (empty(), "not a text"),
        (text(" \n"), "blank"),
        (text("x" * 5001), "limit is 5,000"),
        (text("x", fill_mode="NONE"), "no faces"),
    ]:
        with pytest.raises(api.MotionError, match=message):
            api.split_text(source)
    assert not api.effects()


def test_the_buttons_split_animate_and_retype():
    source = text("LT")
    select(source)
    bpy.ops.motion.split_text(is_clicked=True)
    bpy.ops.motion.animate_in(is_clicked=True)
    title, drop = api.effects()
    bpy.ops.motion.edit_text(effect_id=title.id)
    bpy.ops.font.text_insert(text="\ni")
    bpy.ops.motion.finish_text(effect_id=title.id)
    assert says(title) == ["L", "T", "i"] and drop.objects == title.objects
    assert source.hide_viewport and not (title.muted or title.is_stale or drop.is_stale)
    bpy.ops.motion.select_letters()
    assert set(bpy.context.selected_objects) == set(title.objects)
