"""The state of an effect, for the panel, a check or a warning. Asking never raises an error."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from bpy.types import Scene

from ..core.errors import MotionError, contained
from . import lifecycle, ordering, staleness
from .base import AnyEffect
from .libraries import notices
from .protocols import is_unchosen_take
from .results import leftovers
from .storage import home_scene, record

T = TypeVar("T")
State: TypeAlias = Literal["OK", "STALE", "BROKEN", "NEWER", "LEFTOVER"]

_NEWER = "was made by a newer Motion Toolkit. It is left as it is."
_MAX_LISTED = 5


class Status(NamedTuple):
    is_stale: bool
    missing: list[str]
    """The names of the inputs that are gone."""
    problem: str
    """What else keeps it from being baked, as far as that is known without trying."""


class Finding(NamedTuple):
    scene: str
    name: str
    kind: str
    id: str
    state: State
    message: str
    """It follows the name in a sentence."""


def status(effect: AnyEffect) -> Status:
    if effect.damage:
        return Status(True, [], effect.damage)
    try:
        with contained(effect.host.name):
            return Status(staleness.is_stale(effect), staleness.missing_inputs(effect), "")
    except MotionError as error:
        return Status(True, [], str(error))


def ask(question: Callable[[AnyEffect], T], effect: AnyEffect, if_broken: T) -> T:
    try:
        with contained(effect.host.name):
            return question(effect)
    except MotionError:
        return if_broken


def notes(effect: AnyEffect) -> list[str]:
    own: list[str] = ask(lambda known: known.notes, effect, [])
    from_library: list[str] = ask(notices.notes, effect, [])
    return own + home_scene.notes(effect) + from_library


def findings(scene: Scene) -> list[Finding]:
    effects = lifecycle.in_scene(scene)
    cycles = ordering.in_dependency_order(effects).cycles
    found = []
    for effect in effects:
        state, message = _state(effect, cycles.get(effect.id, ""))
        name, kind = effect.host.name, effect.kind.name
        found.append(Finding(scene.name, name, kind, effect.id, state, message))
    for host in record.hosts_of_unknown_kinds(scene):
        stored = record.of(host)
        found.append(Finding(scene.name, host.name, stored.kind, stored.id, "NEWER", _NEWER))
    for leftover in leftovers.find(scene):
        message = f"needs a Clean Up. {leftover.description}"
        found.append(Finding(scene.name, scene.name, "", "", "LEFTOVER", message))
    return found


def _state(effect: AnyEffect, cycle: str) -> tuple[State, str]:
    if record.is_newer(effect.host):
        return "NEWER", _NEWER
    is_stale, missing, problem = status(effect)
    if missing:
        return "BROKEN", f"is missing its input {', '.join(missing[:_MAX_LISTED])}."
    if problem or cycle:
        return "BROKEN", f"is broken. {problem or cycle}"
    if is_stale and not ask(is_unchosen_take, effect, False):
        return "STALE", "is stale."
    return "OK", ""
