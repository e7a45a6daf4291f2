"""Decide who gets each event while a live tool runs: the tool, Blender, or nobody."""

from __future__ import annotations

from enum import Enum, auto
from typing import Any

from . import keymap
from .controls import CANCEL_KEY, KEEP_KEYS, Bindings

_MODIFIER_KEYS = {
    f"{side}_{name.upper()}": name
    for side in ("LEFT", "RIGHT")
    for name in ("shift", "ctrl", "alt")
} | {"OSKEY": "oskey", "HYPER": "hyper"}
_GESTURES = ("WHEEL", "TRACKPAD", "MOUSEROTATE", "MOUSESMARTZOOM", "NDOF_MOTION")


class Place(Enum):
    """What the mouse is over."""

    VIEW = auto()
    GIZMO = auto()
    """A 3D view's navigation gizmo."""
    ELSEWHERE = auto()


class Route(Enum):
    PRESS = auto()
    RELEASE = auto()
    """One key or several have left `held`."""
    MOVE = auto()
    HOVER = auto()
    """A move that Blender gets too, to highlight its gizmo and to notice that a drag begins."""
    NAVIGATE = auto()
    """Blender gets the event. Keys may have left `held`."""
    TAKE_BACK = auto()
    KEEP = auto()
    CANCEL = auto()
    IGNORE = auto()


class Router:
    """The tool's own keys come first if no modifier is down, and the user's keymap otherwise."""

    def __init__(self, bindings: Bindings) -> None:
        self._bindings = bindings
        self._captures_mouse = bindings.controls.captures_mouse
        self._lent_key = ""
        """The key whose press Blender got. It also gets the click, drag or release that follows."""
        self.held: set[str] = set()
        """The keys and buttons whose press the tool got, until their release."""

    @property
    def is_dragging(self) -> bool:
        return "LEFTMOUSE" in self.held

    def route(self, event: Any, place: Place) -> Route:
        if self._captures_mouse:
            place = Place.VIEW
        if event.type == "WINDOW_DEACTIVATE":
            self.held.clear()
            # A captured mouse must be given back, which ends the take.
            return Route.KEEP if self._captures_mouse else Route.RELEASE
        if event.type == "MOUSEMOVE":
            if self._captures_mouse or self.is_dragging:
                return Route.MOVE
            return Route.IGNORE if place is Place.ELSEWHERE else Route.HOVER
        if event.type.startswith(_GESTURES):
            return Route.NAVIGATE if self._navigation(self._chord(event), place) else Route.IGNORE
        if event.value == "PRESS":
            return self._route_press(event, place)
        if event.value == "RELEASE" and event.type in self.held:
            self.held.remove(event.type)
            return Route.RELEASE
        return Route.NAVIGATE if event.type == self._lent_key else Route.IGNORE

    def _route_press(self, event: Any, place: Place) -> Route:
        key, chord = event.type, self._chord(event)
        if key == self._lent_key:
            self._lent_key = ""
        if key == CANCEL_KEY:
            return Route.CANCEL
        if key in KEEP_KEYS:
            return Route.KEEP
        if key.endswith("MOUSE") and place is Place.ELSEWHERE:
            return Route.IGNORE
        is_plain = not set(chord.modifiers) - self._bound_modifiers()
        is_own = is_plain and (key == "LEFTMOUSE" or key in self._bindings.claims)
        is_on_gizmo = key == "LEFTMOUSE" and is_plain and place is Place.GIZMO
        item = self._navigation(chord, place)
        if is_on_gizmo or (item and (not is_own or item.key_modifier != "NONE")):
            # While Blender orbits or shows a menu, the tool would miss any release.
            self.held.clear()
            self._lent_key = key
            return Route.NAVIGATE
        if not is_own and keymap.is_undo(chord):
            return Route.TAKE_BACK
        if key == "RIGHTMOUSE" and is_plain and not is_own:
            return Route.CANCEL if self._bindings.controls.right_click_cancels else Route.IGNORE
        self.held.add(key)
        return Route.PRESS

    def _chord(self, event: Any) -> keymap.Chord:
        modifiers = [name for name in keymap.MODIFIERS if getattr(event, name, False)]
        return keymap.Chord(event.type, modifiers, frozenset(self.held))

    def _bound_modifiers(self) -> set[str]:
        """Someone who runs with Ctrl and walks with Z does not mean to undo."""
        keys = self.held & self._bindings.claims.keys() & _MODIFIER_KEYS.keys()
        return {_MODIFIER_KEYS[key] for key in keys}

    def _navigation(self, chord: keymap.Chord, place: Place) -> Any:
        if self._captures_mouse or place is Place.ELSEWHERE:
            return None
        return keymap.navigation_item(chord)
