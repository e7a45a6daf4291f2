"""The window scenario that tries every button on Blender's default scene, and its redo panel."""

import importlib

import bpy
from hoses import poly_curve
from scenery import go, select, text

FRAME = 20
# For each button: a field of its redo panel, and a value to give it.
FIELDS = {
    "add_curve": ("cyclic", True),
    "follow_path": ("duration", 2),
    "add_hose": ("segments", 9),
    "add_rope": ("segments", 9),
    "add_snake": ("segments", 9),
    "add_coil": ("segments", 40),
    "hang_load": ("segments", 9),
    "add_spring": ("duration", 2),
    "add_deck": ("count", 9),
    "deal": ("duration", 2),
    "flip": ("duration", 2),
    "gather": ("duration", 2),
    "explode": ("distance", 3),
    "assemble": ("distance", 3),
    "exploded_view": ("distance", 3),
    "shatter": ("cells", 60),
    "animate_in": ("duration", 2),
    "animate_out": ("duration", 2),
    "split_text": ("freeze_frame", 3),
    "add_burst": ("count", 130),
    "walk_path": ("eye_height", 2),
}
LIVE_TOOLS = {"draw_curve", "pluck", "record_bursts", "record_walk"}


def default_scene(user, name):
    """With no more added than the button needs."""
    with user.within("WINDOW"):
        bpy.data.batch_remove([*bpy.data.objects, *bpy.context.scene.collection.children])
        bpy.context.view_layer.update()
        bpy.ops.mesh.primitive_cube_add()
        cube = bpy.context.object
        if name == "gather":
            bpy.ops.mesh.primitive_cube_add(location=(4, 0, 0))
            select(cube, bpy.context.object)
        elif name == "follow_path":
            select(cube, poly_curve([(0, 0, 0), (4, 0, 0), (4, 4, 0)]))
        elif name == "split_text":
            select(text("Title"))
        elif name == "walk_path":
            cube.scale, cube.location.z = (5, 5, 0.1), -0.1
            bpy.ops.object.camera_add()
            select(bpy.context.object, poly_curve([(0, 0, 0), (2, 0, 0)]))
    go(FRAME)
    yield from user.push_undo()


def outcome(api):
    """The names of all objects, and the settings with their objects by name."""
    settings = [{name: repr(value) for name, value in e.settings.items()} for e in api.effects()]
    return sorted(bpy.data.objects.keys()), settings


def open_redo_panel(user):
    yield from user.until(lambda: user.region("HUD").height > 1, 10)
    hud = user.region("HUD")
    if hud.height < 50:
        yield from user.move(hud.x + 40, hud.y + 10)
        yield from user.press("LEFTMOUSE")
    yield from user.until(lambda: user.region("HUD").height > 70, 10)


def redo_with(user, api, field, value):
    names, settings = outcome(api)
    ids = [effect.id for effect in api.effects()]
    width = bpy.context.object.dimensions.x
    # A redo must not choose again by the frame or the view.
    go(FRAME + 7)
    user.area.spaces.active.region_3d.view_distance *= 2
    if value is True:
        yield from user.click(field, "HUD")
    else:
        yield from user.enter(field, str(value), "HUD")
    user.area.spaces.active.region_3d.view_distance /= 2
    if not ids:
        yield from user.until(lambda: len(bpy.data.objects) == 1 + value, 20)
        assert bpy.context.object.dimensions.x == width
        return
    yield from user.until(lambda: [effect.id for effect in api.effects()] not in (ids, []), 20)
    (effect,) = api.effects()
    assert effect.settings[field] == value
    new_names, (new_settings,) = outcome(api)
    changed = {name for name in new_settings if new_settings[name] != settings[0][name]}
    # A closed curve starts from other points.
    assert changed - {"points", "tangents"} == {field}, changed
    assert set(names) <= set(new_names)


def every_button(user, api):
    families = importlib.import_module(f"{api.__package__}.ui.effect_ui").families()
    operators = [button.operator for family in families for button in family.buttons]
    assert {name.removeprefix("motion.") for name in operators} == FIELDS.keys() | LIVE_TOOLS
    user.area.spaces.active.region_3d.view_distance = 18
    bpy.context.scene.frame_end = 100
    for name, field in FIELDS.items():
        yield from default_scene(user, name)
        yield from user.click(f"motion.{name}")
        yield from open_redo_panel(user)
        go(FRAME + 8)
        yield from user.screenshot(f"button_{name}", step_aside=False)
        yield from redo_with(user, api, *field)
        with user.within("WINDOW"):
            for effect in api.effects():
                effect.remove()
