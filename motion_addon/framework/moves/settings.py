"""The settings that every move shares: its objects, timing and order."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from bpy.types import Object

from ...blender.animation import object_layers
from ...blender.animation.timing_keys import is_same_frame
from ...core.animation.stagger import within_total
from ...core.errors import MotionError
from ..declarations.eases import bounce_spec, ease_spec, stagger_ease_spec
from ..declarations.settings import Settings, setting
from ..declarations.specs import (
    Choice,
    Frame,
    Input,
    Number,
    Toggle,
    distance,
    seconds,
    seed_spec,
    where,
)
from ..triggers import trigger_spec

MAX_OBJECTS = 5000
MAX_HANDS = 100
MAX_GAP = 3600
"""In seconds."""

_TIMINGS = {
    "STAGGER": ("Stagger", "Set the delay from one object's start to the next"),
    "TOTAL": ("Total", "Set the time until the last object has finished"),
    "TRIGGER": ("Trigger", "Start each object when another one comes near it"),
}
_ORDERS = {
    "LIST": ("As Listed", "The order of the list of objects"),
    "NAME": ("Name", "By name, with Card.2 before Card.10"),
    "POSITION": ("Position", "Along an axis of the world"),
    "DISTANCE": ("From the Centre", "The object nearest to the middle of the group goes first"),
    "RANDOM": ("Random", "Shuffled by the seed"),
    "AXIS": ("Wave Along an Axis", "By true distance along an axis. A column starts together"),
    "ORIGIN": ("Wave from an Origin", "By true distance from a point. A ring starts together"),
    "EDGES": ("Wave from the Edges", "By true distance from the edges of the group, inward"),
}
WAVES = ("AXIS", "ORIGIN", "EDGES")
"""The orders that go by true distance."""
_AXES = {name: (name, f"From low {name} to high {name}") for name in "XYZ"}
_TIMES = ("duration", "stagger", "total")


def _is_staggered(settings: Any) -> bool:
    return bool(settings.timing != "TRIGGER")


def _in_order(*orders: str) -> Callable[[Any], bool]:
    return lambda settings: _is_staggered(settings) and settings.order in orders


class Span(NamedTuple):
    """The frames at which the first object starts, and the last one is done."""

    start: float
    end: float


@dataclass(frozen=True)
class MoveSettings(Settings):
    shows_own_first = False
    positional: ClassVar[tuple[str, ...]] = ("objects",)
    verb: ClassVar[str]
    """Completes the message "There is nothing to ..."."""

    objects: tuple[Object, ...] = setting(
        (), Input("Objects", "The objects that move", max_count=MAX_OBJECTS, pulls=False)
    )
    frame_start: float = setting(
        1.0, Frame("Start", "The frame at which the first object starts to move", whole=False)
    )
    after_previous: bool = setting(
        False,
        Toggle(
            "After Previous",
            "Start when the previous move of these objects ends, and follow if that one is retimed",
        ),
    )
    gap: float = setting(
        0.0,
        Number(
            "Gap",
            "The pause after the previous move. Below 0, this one starts before that one ends",
            low=-MAX_GAP,
            high=MAX_GAP,
            soft=(-2, 5),
            subtype="TIME_ABSOLUTE",
            shown=where("after_previous", True),
        ),
    )
    duration: float = setting(
        0.6, seconds("Duration", "How long each object takes to move", minimum=0.01, soft=(0.1, 3))
    )
    timing: str = setting(
        "STAGGER", Choice("Time By", "How the start times of the objects are spread out", _TIMINGS)
    )
    stagger: float = setting(
        0.1,
        seconds(
            "Stagger",
            "The delay between the start of one object and the start of the next",
            minimum=0,
            soft=(0, 1),
            shown=where("timing", "STAGGER"),
        ),
    )
    total: float = setting(
        2.0,
        seconds(
            "Total",
            "The time from when the first object starts until the last one finishes",
            minimum=0.01,
            soft=(0.1, 10),
            shown=where("timing", "TOTAL"),
        ),
    )
    trigger: Any = setting(None, trigger_spec("objects", shown=where("timing", "TRIGGER")))
    reach: float = setting(
        1.0,
        distance(
            "Reach",
            "An object starts when the trigger's origin first comes this near to its own",
            shown=where("timing", "TRIGGER"),
        ),
    )
    use_timing_keys: bool = setting(
        False,
        Toggle(
            "Timing Keys",
            "Show the start and the end as keys on the move's empty. Drag them in the Timeline or "
            "the Dope Sheet to retime it",
            shown=_is_staggered,
        ),
    )
    ease: str = setting("IN_OUT", ease_spec("How each object speeds up and slows down"))
    bounce: float = setting(0.5, bounce_spec())
    hand: int = setting(
        0,
        Number(
            "Only Hand",
            "Move only the objects that the last deal into hands gave to this seat. 0 moves them "
            "all",
            low=0,
            high=MAX_HANDS,
            soft=(0, 12),
            whole=True,
            section="Order",
        ),
    )
    order: str = setting(
        "LIST",
        Choice(
            "Order",
            "The order in which the objects start",
            _ORDERS,
            section="Order",
            shown=_is_staggered,
        ),
    )
    order_axis: str = setting(
        "X",
        Choice(
            "Along",
            "The world axis along which the objects are ordered",
            _AXES,
            section="Order",
            shown=_in_order("POSITION", "AXIS"),
        ),
    )
    origin: Any = setting(
        None,
        Input(
            "Origin",
            "Where the wave begins. If empty, it begins in the middle of the objects",
            bones=True,
            positions=True,
            optional=True,
            pulls=False,
            section="Order",
            shown=_in_order("ORIGIN"),
        ),
    )
    reverse_order: bool = setting(
        False,
        Toggle(
            "Last First",
            "Reverse the order, so that the last object starts first",
            section="Order",
            shown=_is_staggered,
        ),
    )
    stagger_ease: str = setting("LINEAR", stagger_ease_spec(section="Order", shown=_is_staggered))
    seed: int = setting(0, seed_spec(section="Order"))

    @classmethod
    def clean(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        values = super().clean(given)
        if values.get("trigger"):
            values.setdefault("timing", "TRIGGER")
        if values.get("origin"):
            values.setdefault("order", "ORIGIN")
        for name in ("total", "stagger"):
            if name in values:
                values.setdefault("timing", name.upper())
        if "gap" in values:
            values.setdefault("after_previous", True)
        return values

    @property
    def is_triggered(self) -> bool:
        return self.timing == "TRIGGER" and self.trigger is not None

    @property
    def has_timing_keys(self) -> bool:
        """A triggered move has none, since the trigger's own keys time it."""
        return self.use_timing_keys and self.timing != "TRIGGER"

    @property
    def is_packet(self) -> bool:
        """Whether all the objects move as one."""
        return False

    @property
    def ends_at_home(self) -> bool:
        """Whether the objects come to where they stand, rather than leave from there."""
        return False

    def duration_and_delay(self, count: float) -> tuple[float, float]:
        """Here and below, `count` is 1 more than the delays from the first start to the last."""
        if self.is_packet:
            return self.total if self.timing == "TOTAL" else self.duration, 0.0
        if self.timing == "TOTAL":
            return within_total(count, self.duration, self.total)
        return self.duration, self.stagger

    def at_speed(self, speed: float, about: float) -> dict[str, Any]:
        """The changes that play the move `speed` times as fast, keeping frame `about` fixed."""
        names = (*_TIMES, "gap") if self.after_previous else _TIMES
        times = {name: self[name] / speed for name in names}
        start = about + (self.frame_start - about) / speed
        return {**times, "timing": self.timing, "frame_start": start}

    def shifted(self, frames: float) -> dict[str, Any]:
        """The changes that play the move this many frames later."""
        return {"frame_start": self.frame_start + frames}

    def length_settings(self) -> tuple[str, ...]:
        """The names of the settings that decide how long the move is."""
        return (*_TIMES, "timing")

    def span(self, count: float, fps: float) -> Span:
        duration, delay = self.duration_and_delay(count)
        length = (duration + max(count - 1, 0) * delay) * fps
        return Span(self.frame_start, self.frame_start + length)

    def fitted_to(self, wanted: Span, count: float, fps: float) -> dict[str, Any]:
        """The changes that scale all times alike to fill a span, as far as their limits allow."""
        start, end = self.span(count, fps)
        if is_same_frame(wanted.start + end - start, wanted.end):
            return {"frame_start": wanted.start}
        factor = (wanted.end - wanted.start) / max(end - start, 1e-3)
        limits: dict[str, Any] = self.specs()
        for name in ("duration", self.timing.lower()):
            if self[name]:
                low, high = limits[name].low / self[name], limits[name].high / self[name]
                factor = min(max(factor, low), high)
        times = {
            n: float(min(max(self[n] * factor, limits[n].low), limits[n].high)) for n in _TIMES
        }
        return {**times, "frame_start": wanted.start}

    def check(self) -> None:
        if not self.objects:
            raise MotionError(
                f"There is nothing to {self.verb}. Select or pass at least one object."
            )
        if len(set(self.objects)) < len(self.objects):
            raise MotionError("An object is listed twice. Add a second effect to move it again.")
        if self.is_triggered and self.trigger in self.objects:
            raise MotionError(
                f'"{self.trigger.name}" cannot be both the trigger and one of the objects. '
                "Leave it out of the objects."
            )
        for obj in self.objects:
            object_layers.require_layerable(obj)
