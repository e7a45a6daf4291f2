"""A simulated user, inside a windowed Blender. Every action is a generator that waits for it."""

import os
import re
import shutil
import sys
import time
import traceback
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d

ROW_HEIGHT = 17
# The Add Effect panel comes after the selected effect's settings, which take at least this much.
SETTINGS_HEIGHT = 250
ADD_PANEL = "bl_ext.user_default.motion_addon.ui.adding.panel"
ADDING = (
    r"motion\.(add_(?!event)|expl|deal$|gather|flip|follow|assemble|animate|split|draw|record|pluck"
    r"|walk)"
)


class User:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.window = bpy.context.window_manager.windows[0]
        self.area_type = "VIEW_3D"
        self.mouse = (600, 500)
        # Work that outlasts a moment goes on modally, and swallows input until it is done.
        self.is_patient = True
        self._found = {}

    @property
    def area(self):
        return next(area for area in self.window.screen.areas if area.type == self.area_type)

    def region(self, kind):
        return next(region for region in self.area.regions if region.type == kind)

    def within(self, kind):
        return bpy.context.temp_override(
            window=self.window, area=self.area, region=self.region(kind)
        )

    def event(self, kind, value, **more):
        yield from self.let_work_finish()
        self.window.event_simulate(kind, value, x=self.mouse[0], y=self.mouse[1], **more)
        yield

    def is_kept_waiting(self):
        return any(hasattr(tool, "job") for tool in self.window.modal_operators)

    def let_work_finish(self):
        yield from self.until(lambda: not (self.is_patient and self.is_kept_waiting()))

    def wait(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            yield

    def until(self, condition, seconds=60):
        end = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < end, "Waited in vain"
            yield

    def move(self, x, y):
        self.mouse = round(x), round(y)
        yield from self.event("MOUSEMOVE", "NOTHING")
        yield

    def press(self, key, **more):
        yield from self.event(key, "PRESS", **more)
        yield from self.event(key, "RELEASE")
        yield
        yield from self.let_work_finish()

    def point_at(self, location):
        region = self.region("WINDOW")
        x, y = location_3d_to_region_2d(region, self.area.spaces.active.region_3d, location)
        yield from self.move(region.x + x, region.y + y)

    def shortcut(self, key, **more):
        yield from self.move(self.area.x + 500, self.area.y + 600)
        yield from self.press(key, **more)
        # Long enough for Auto Update to begin.
        yield from self.wait(0.35)
        yield from self.let_work_finish()

    def push_undo(self):
        with self.within("WINDOW"):
            bpy.ops.ed.undo_push(message="Set up")
        yield from self.wait(0.2)

    def undo(self):
        yield from self.shortcut("Z", ctrl=True)

    def redo(self):
        yield from self.shortcut("Z", ctrl=True, shift=True)

    def open_sidebar(self):
        yield from self.shortcut("N")
        yield from self.wait(0.5)
        self.region("UI").active_panel_category = "Motion"
        self.area.tag_redraw()
        yield from self.wait(0.3)

    def hover(self, wanted, kind="UI", fractions=(0.62, 0.3)):
        """Find a button as a user would, by moving over the region until it is under the mouse."""
        family = self._shown_family()
        region, found = (
            self.region(kind),
            self._found.setdefault((kind, family and family.title), {}),
        )
        rows = range(region.y + region.height - 30, region.y, -ROW_HEIGHT)
        places = [
            (round(region.x + fraction * region.width), y) for y in rows for fraction in fractions
        ]
        if kind == "UI":
            top = region.y + region.height - (SETTINGS_HEIGHT if family else 0)
            places.sort(key=lambda place: _search_rank(place, wanted, found, top))
        # A probe can miss while the panels slide into place, so a second pass follows.
        for place in [*places, *((x, y - ROW_HEIGHT // 2) for x, y in places)]:
            yield from self.move(*place)
            found[place] = self._button_under_mouse(kind)
            if found[place].endswith(wanted):
                return
        raise AssertionError(f"No button for {wanted} among {sorted(set(found.values()))}")

    def go_to_button_top(self, kind="UI"):
        """Hovering stops anywhere on a button, which is too vague to measure from."""
        button = self._button_under_mouse(kind)
        while self._button_under_mouse(kind) == button:
            yield from self.move(self.mouse[0], self.mouse[1] + 2)

    def click(self, wanted, kind="UI", **where):
        family = self._shown_family()
        others = [b for f in sys.modules[ADD_PANEL].families() if f != family for b in f.buttons]
        folded = [button for button in others if family and button.operator == wanted]
        if folded:
            yield from self.choose_from_all_effects(folded[0].text)
            return
        yield from self.hover(wanted, kind, **where)
        yield from self.press("LEFTMOUSE")

    def choose_from_all_effects(self, text):
        """The menu lies below the buttons of the selected effect's family."""
        yield from self.hover(self._shown_family().buttons[-1].operator)
        while self._button_under_mouse("UI"):
            yield from self.move(self.mouse[0], self.mouse[1] - 5)
        yield from self.move(self.mouse[0], self.mouse[1] - 5)
        yield from self.press("LEFTMOUSE")
        yield from self.wait(0.3)
        for letter in text.lower():
            yield from self.press("SPACE" if letter == " " else letter.upper(), unicode=letter)
        yield from self.press("RET")

    def enter(self, wanted, text, kind="UI"):
        yield from self.hover(wanted, kind)
        yield from self.press("RET")
        for letter in text:
            yield from self.press("A", unicode=letter)
        yield from self.press("RET")

    def drag_slider(self, wanted, steps, pause=0.0):
        yield from self.hover(wanted)
        yield from self.event("LEFTMOUSE", "PRESS")
        for step in steps:
            yield from self.move(self.mouse[0] + step, self.mouse[1])
            yield from self.wait(pause)
        yield from self.event("LEFTMOUSE", "RELEASE")
        yield

    def choose(self, letter):
        """The entry of an open menu that has this shortcut."""
        yield from self.wait(0.3)
        yield from self.press(letter)
        yield from self.wait(0.3)

    def screenshot(self, name, *, step_aside=True, pause=0.5):
        """Blender's own screenshots are black under Xvfb, so its frame buffer is copied."""
        if step_aside:
            yield from self.move(self.area.x + 500, self.area.y + 40)
        yield from self.wait(pause)
        shutil.copy(self.folder / "Xvfb_screen0", self.folder / f"{name}.xwd")

    def _shown_family(self):
        with self.within("WINDOW"):
            return sys.modules[ADD_PANEL].active_family(bpy.context)

    def _button_under_mouse(self, kind):
        with self.within(kind):
            if bpy.ops.ui.copy_python_command_button.poll():
                bpy.ops.ui.copy_python_command_button()
                return bpy.context.window_manager.clipboard.partition("(")[0]
            _, path, index = bpy.context.property or (None, "", -1)
            return f"{path}[{index}]" if index > 0 else path


def _search_rank(place, wanted, found, add_panel_top):
    """Each move costs a redraw, so try the button's last place first, and then its panel."""
    if found.get(place, "").endswith(wanted):
        return 0
    return 1 + (place[1] > add_panel_top and bool(re.search(ADDING, wanted))) + (place in found)


def perform(script):
    """Step a generator from a timer, and quit with its verdict."""

    def step():
        try:
            next(script)
        except StopIteration:
            print("SCENARIO PASSED")
        except Exception:  # noqa: BLE001
            traceback.print_exc()
        else:
            return 0.01
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)

    bpy.app.timers.register(step, first_interval=0.5, persistent=True)
