"""Who gets each event while a live tool runs, under Blender's own keymaps."""

from types import SimpleNamespace

import bpy
import pytest

from motion_addon.effects.curve.ui.draw_curve import MOTION_OT_draw_curve
from motion_addon.effects.hose.ui.puppet import CONTROLS as PUPPET
from motion_addon.effects.walk.ui.record_walk import CONTROLS as WALK
from motion_addon.ui.live.controls import Bindings
from motion_addon.ui.live.router import Place, Route, Router
from motion_addon.ui.live.views import View
from motion_addon.ui.preferences import bindings_of, conflicts

CURVE = MOTION_OT_draw_curve.controls
INDUSTRY = "Industry_Compatible"


def use_keymap(name):
    assert bpy.utils.keyconfig_set(bpy.utils.preset_find(name, "keyconfig"))
    bpy.context.window_manager.keyconfigs.update()


@pytest.fixture
def add_item():
    """Adds to Blender's keymap, ahead of what is there."""
    use_keymap("Blender")
    configs, added = bpy.context.window_manager.keyconfigs, []

    def add(name, *arguments, active=True, **modifiers):
        keymap = configs.addon.keymaps.new(name, space_type=configs.user.keymaps[name].space_type)
        item = keymap.keymap_items.new(*arguments, head=True, **modifiers)
        item.active = active
        added.append((keymap, item))
        configs.update()

    yield add
    for keymap, item in added:
        keymap.keymap_items.remove(item)


def send(router, text, value="PRESS", place=Place.VIEW):
    """`text` is such as "ctrl Z". Python cannot make Blender's events without a window."""
    *modifiers, kind = text.split()
    event = SimpleNamespace(type=kind, value=value, **dict.fromkeys(modifiers, True))
    return router.route(event, place)


def first_route(controls, text, **options):
    return send(Router(Bindings(controls)), text, **options)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "Blender",
            {
                Route.NAVIGATE: "MIDDLEMOUSE, shift MIDDLEMOUSE, alt MIDDLEMOUSE, NUMPAD_1, "
                "ctrl NUMPAD_7, NUMPAD_PERIOD, HOME, ACCENT_GRAVE, shift C, WHEELUPMOUSE",
                Route.PRESS: "LEFTMOUSE, alt LEFTMOUSE, C, F1, G, X, NUMPAD_SLASH, ctrl NUMPAD_0, "
                "ctrl V, shift RIGHTMOUSE, ctrl shift Z",
                Route.IGNORE: "alt WHEELUPMOUSE",
            },
        ),
        (
            INDUSTRY,
            {
                Route.NAVIGATE: "alt LEFTMOUSE, alt MIDDLEMOUSE, alt RIGHTMOUSE, F1, F, A, V, Z, "
                "WHEELDOWNMOUSE, alt WHEELUPMOUSE",
                Route.PRESS: "LEFTMOUSE, MIDDLEMOUSE, NUMPAD_1, C, shift I",
            },
        ),
    ],
)
def test_only_what_moves_the_view_in_the_keymap_reaches_blender(name, expected):
    use_keymap(name)
    always = {Route.CANCEL: "ESC, RIGHTMOUSE", Route.KEEP: "RET", Route.TAKE_BACK: "ctrl Z"}
    for route, texts in (expected | always).items():
        for text in texts.split(", "):
            assert first_route(CURVE, text) is route, text
    for text in ("TRACKPADPAN", "shift TRACKPADPAN", "TRACKPADZOOM", "MOUSEROTATE", "NDOF_MOTION"):
        assert first_route(CURVE, text, value="NOTHING") is Route.NAVIGATE, text
    assert first_route(CURVE, "MOUSESMARTZOOM", value="NOTHING") is Route.IGNORE, "Local View"


def test_the_users_own_items_count_while_they_are_active(add_item):
    add_item("Screen", "ed.undo", "Z", "PRESS", oskey=True)
    add_item("3D View", "view3d.rotate", "RIGHTMOUSE", "PRESS", any=True)
    assert first_route(CURVE, "oskey Z") is Route.TAKE_BACK
    assert first_route(CURVE, "RIGHTMOUSE") is Route.CANCEL, "The context menu comes first"
    assert first_route(CURVE, "ctrl alt oskey RIGHTMOUSE") is Route.NAVIGATE
    add_item("Object Mode", "view3d.rotate", "RIGHTMOUSE", "PRESS")
    assert first_route(CURVE, "RIGHTMOUSE") is Route.NAVIGATE
    add_item("3D View", "view3d.move", "J", "PRESS", active=False)
    assert first_route(CURVE, "J") is Route.PRESS


def test_a_view_key_is_held_back_if_an_edit_would_take_it(add_item):
    add_item("Object Mode", "absent.operator", "NUMPAD_1", "PRESS")
    add_item("Object Mode", "mesh.subdivide", "NUMPAD_1", "PRESS")
    assert first_route(CURVE, "NUMPAD_1") is Route.NAVIGATE
    add_item("Object Mode", "object.delete", "NUMPAD_1", "PRESS")
    assert first_route(CURVE, "NUMPAD_1") is Route.PRESS


def test_a_key_can_be_the_modifier_of_a_click(add_item):
    add_item("3D View", "view3d.move", "LEFTMOUSE", "PRESS", key_modifier="J")
    router = Router(Bindings(CURVE))
    send(router, "J")
    assert send(router, "LEFTMOUSE") is Route.NAVIGATE
    send(router, "J", "RELEASE")
    assert send(router, "LEFTMOUSE") is Route.PRESS


def test_blender_gets_all_of_a_click_on_the_gizmo_and_none_of_the_next():
    use_keymap("Blender")
    router = Router(Bindings(CURVE))
    assert send(router, "MOUSEMOVE", "NOTHING", Place.GIZMO) is Route.HOVER
    for value in ("PRESS", "CLICK_DRAG", "RELEASE", "CLICK"):
        assert send(router, "LEFTMOUSE", value, Place.GIZMO) is Route.NAVIGATE
    routes = [send(router, "LEFTMOUSE", value) for value in ("PRESS", "RELEASE", "CLICK")]
    assert routes == [Route.PRESS, Route.RELEASE, Route.IGNORE]


def test_outside_the_views_clicks_do_nothing_while_keys_and_drags_go_on():
    use_keymap("Blender")
    router, outside = Router(Bindings(CURVE)), {"place": Place.ELSEWHERE}
    for text in ("LEFTMOUSE", "RIGHTMOUSE", "MIDDLEMOUSE", "ctrl WHEELUPMOUSE"):
        assert send(router, text, **outside) is Route.IGNORE
    assert send(router, "HOME", **outside) is not Route.NAVIGATE
    assert send(router, "ctrl Z", **outside) is Route.TAKE_BACK
    send(router, "LEFTMOUSE")
    assert send(router, "MOUSEMOVE", "NOTHING", **outside) is Route.MOVE
    assert send(router, "alt LEFTMOUSE", "RELEASE", **outside) is Route.RELEASE
    assert not router.is_dragging


def test_movement_keys_beat_the_keymap_and_never_stick():
    use_keymap(INDUSTRY)
    router = Router(Bindings(PUPPET))
    assert [send(router, key) for key in ("A", "RIGHTMOUSE")] == [Route.PRESS] * 2
    assert (send(router, "WHEELUPMOUSE"), router.held) == (Route.NAVIGATE, {"A", "RIGHTMOUSE"})
    assert (send(router, "alt LEFTMOUSE"), router.held) == (Route.NAVIGATE, set())
    send(router, "W")
    assert (send(router, "WINDOW_DEACTIVATE", "NOTHING"), router.held) == (Route.RELEASE, set())


def test_a_walk_never_navigates_and_its_run_key_is_no_modifier():
    use_keymap("Blender")
    router = Router(Bindings(WALK, {"RUN": ["LEFT_CTRL"], "FORWARD": ["Z"]}))
    for text in ("MIDDLEMOUSE", "NUMPAD_0", "ctrl LEFT_CTRL", "ctrl Z"):
        assert send(router, text, place=Place.ELSEWHERE) is Route.PRESS
    send(router, "LEFT_CTRL", "RELEASE")
    assert send(router, "ctrl Z") is Route.TAKE_BACK
    assert send(router, "WINDOW_DEACTIVATE", "NOTHING") is Route.KEEP


def test_a_bound_digit_still_works_when_it_emulates_the_numpad():
    inputs = bpy.context.preferences.inputs
    inputs.use_emulate_numpad = True
    try:
        assert Bindings(PUPPET, {"UP": ["ONE"]}).action_of("NUMPAD_1").name == "UP"
    finally:
        inputs.use_emulate_numpad = False


def test_without_preferences_the_keys_are_the_defaults_and_hints_follow_the_keys():
    movement = "FORWARD", "LEFT", "BACK", "RIGHT"
    assert not bpy.ops.motion.restore_keys.poll()
    assert bindings_of(WALK).hint(*movement) == "W A S D, ↑ ← ↓ →"
    rebound = Bindings(WALK, {"FORWARD": ["Z", "NONE"], "LEFT": ["Q", "J"], "JUMP": ["NONE"]})
    assert (rebound.hint(*movement), rebound.hint("JUMP")) == ("Z Q S D, - J ↓ →", "No key")


def test_conflicts_are_named():
    use_keymap("Blender")
    assert [*conflicts(Bindings(WALK)), *conflicts(Bindings(PUPPET))] == []
    keys = {"FORWARD": ["R"], "JUMP": ["RIGHTMOUSE"], "RUN": ["NONE"]}
    assert list(conflicts(Bindings(WALK, keys))) == [
        "R is set for both Forward and Begin Again. Forward gets it.",
        "Right Mouse is Jump, so only Esc cancels.",
        "Run has no key.",
    ]
    use_keymap(INDUSTRY)
    assert list(conflicts(Bindings(PUPPET))) == [
        "A is Left in this tool, and not Frame All as in your keymap."
    ]


def test_only_the_uncovered_part_of_a_3d_view_is_a_view():
    screen = bpy.context.screen

    def view_at_centre_of(region):
        x, y = region.x + region.width // 2, region.y + region.height // 2
        return View.under_mouse(screen, SimpleNamespace(mouse_x=x, mouse_y=y))

    shown = [(a, r) for a in screen.areas for r in a.regions if min(r.width, r.height) > 1]
    assert {"HEADER", "TOOLS"} < {region.type for area, region in shown if area.type == "VIEW_3D"}
    for area, region in shown:
        is_view = (area.type, region.type) == ("VIEW_3D", "WINDOW")
        assert view_at_centre_of(region) == (View(area, region) if is_view else None)
