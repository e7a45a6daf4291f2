"""A move takes a list of objects through the same motion, one after another."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

import numpy as np
from bpy.types import ID, Object, Scene

from ...blender.animation import object_layers, timing_keys
from ...blender.data.objects import collections_beside, new_empty, require_editable, world_matrix
from ...blender.data.timeline import check_range, frames_per_second, scene_range
from ...blender.evaluation.dependencies import Aspect, Trace
from ...blender.evaluation.sampling import Sampler
from ...blender.evaluation.seal import Seal
from ...blender.transaction import Transaction
from ...core.animation.layers import Layer
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.jobs import Job, subrange
from ...core.remarks import remark
from ..base import EffectData, Event
from ..declarations.specs import LAST_FRAME, as_stored, object_of
from ..layered import LAYER, LayeredKind
from ..notes import listed_names
from ..protocols import (
    BakesUnmuted,
    EmitsEvents,
    MutableByConstraints,
    OffersObjects,
    Sequenced,
    TranslatesSettings,
)
from ..storage.record_schema import KINDS
from . import nesting, starts, timing
from .sampled_boxes import size_of, trace_shapes
from .settings import WAVES, MoveSettings
from .starts import Timetable


class MoveState(starts.StartsState, total=False):
    events: list[list[float] | None]
    """For each layer: None, or its frame, position and normal in one row."""
    timing: timing.TimingState
    """Only if the move has timing keys, or follows another."""


M = TypeVar("M", bound=MoveSettings)
MS = TypeVar("MS", bound=MoveState)

HAND = "motion_hand"
"""On the helper of a deal into hands: the card's hand, and the frame at which the deal starts."""

# A move that ends this little after a whole frame counts as ending on it.
_FRAME_ROUNDING = 1e-3


class MoveKind(
    LayeredKind[M, MS],
    MutableByConstraints[M, MS],
    BakesUnmuted[M, MS],
    Sequenced[M, MS],
    OffersObjects[M, MS],
    EmitsEvents[M, MS],
    TranslatesSettings[M, MS],
):
    owner_shape: ClassVar[str] = "SINGLE_ARROW"
    """How the owner's empty is drawn."""
    overlap_phrase: ClassVar[str]
    """Completes the sentence "The object already …", in the message about an overlap."""
    travels: ClassVar[bool] = True
    deals_hands: ClassVar[bool] = False
    """Whether it can split its objects into hands, which a later move can then follow."""
    waits_elsewhere: ClassVar[bool] = False
    """Whether its objects are already somewhere else before they start."""

    @abstractmethod
    def bake_moves(self, tx: Transaction, effect: EffectData[M, MS], table: Timetable) -> Job[None]:
        """Write the layers and the events of the objects in the table, which has at least one."""

    def bake(self, tx: Transaction, effect: EffectData[M, MS]) -> Job[None]:
        table = yield from subrange(self.schedule(effect), 0.0, 0.1)
        if table.objects:
            yield from subrange(self.bake_moves(tx, effect, table), 0.1, 1.0)
        else:
            yield from self.write_in_steps(tx, effect, [])
            store_events(effect, [])

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        objects = given.get("objects", ())
        start = next_free_frame(objects, scene_range(scene)[0])
        if given.get("after_previous"):
            moves = [layer for obj in objects for layer in object_layers.moves_on(obj)]
            start = max(map(object_layers.end_of, moves), default=start)
        if not (objects and given.get("trigger")) or "reach" in given:
            return {"frame_start": start}
        first = given.get("frame_start", start)
        reach = starts.reach_for_all(scene, given["trigger"], objects, first)
        return {"frame_start": start, "reach": max(reach, size_of(objects) / 2) or 1.0}

    def stored_changes(self, effect: EffectData[M, MS], changes: dict[str, Any]) -> dict[str, Any]:
        if effect.settings.timing == "TRIGGER" and not changes.get("trigger", True):
            changes = {"timing": "STAGGER"} | changes
        timing.insist_on(effect, changes)
        return changes

    def host_name(self, settings: M) -> str:
        return self.label

    def new_host(self, tx: Transaction, scene: Scene, settings: M) -> Object:
        collections = collections_beside(scene, settings.objects[0])
        size = size_of(settings.objects) or 1.0
        host = new_empty(tx, self.host_name(settings), collections, self.owner_shape, size)
        middle = np.mean([world_matrix(obj)[:3, 3] for obj in settings.objects], axis=0)
        host.location = np.nan_to_num(middle).tolist()
        return host

    def movable(self, settings: M) -> list[Object]:
        """The listed objects, except those that another one takes along as its children."""
        return nesting.without_riders([obj for obj in settings.objects if obj])

    def chosen(self, effect: EffectData[M, MS]) -> list[Object]:
        """The listed objects that move: all of them, or those of one hand."""
        settings = effect.settings
        own = set(self.helpers(effect).values())
        listed = self.movable(settings)
        if not settings.hand:
            return listed
        return [o for o in listed if hand_of(o, settings.frame_start, own) == settings.hand]

    def offered(self, effect: EffectData[M, MS]) -> list[Object]:
        return self.chosen(effect)

    def timetable(self, effect: EffectData[M, MS]) -> Timetable:
        fps = frames_per_second(effect.scene)
        return starts.timetable(effect.settings, effect.state, self.chosen(effect), fps)

    def count(self, effect: EffectData[M, MS]) -> float:
        """What the settings' methods take as `count`."""
        return starts.count(effect.settings, effect.state, len(self.chosen(effect)))

    def unreached(self, effect: EffectData[M, MS]) -> list[Object]:
        """The objects that stay, because the trigger never comes near them."""
        state: MoveState = effect.state
        contacts = state.get("contacts", ()) if effect.settings.is_triggered else ()
        if None not in contacts:
            return []
        pairs = zip(self.chosen(effect), contacts, strict=False)
        return [obj for obj, frame in pairs if frame is None]

    def ignored_layers(self, effect: EffectData[M, MS]) -> list[Any]:
        staying = [(obj, LAST_FRAME) for obj in self.unreached(effect)]
        return super().ignored_layers(effect) + self.layers_from(effect, staying)

    def subjects(self, effect: EffectData[M, MS]) -> list[tuple[Object, float]]:
        table = self.timetable(effect)
        return list(zip(table.objects, table.starts.tolist(), strict=True))

    def ends(self, effect: EffectData[M, MS], table: Timetable) -> Array:
        """The frame at which each object's move is over."""
        return table.starts + table.frames

    def start_frame(self, effect: EffectData[M, MS]) -> float:
        return float(timing.plan_for(effect).settings.frame_start)

    def settings_for(self, effect: EffectData[M, MS], subject: Object, duplicate: Object) -> M:
        helper = self.helpers(effect)[subject]
        layer = object_layers.layer_from(subject, helper)
        start = object_layers.order_of(layer) if layer else effect.settings.frame_start
        duration = effect.settings.duration_and_delay(self.count(effect))[0]
        alone = replace(effect.settings, objects=(duplicate,), hand=0, timing="STAGGER")
        alone = replace(alone, after_previous=False, trigger=None, origin=None)
        return replace(alone, frame_start=as_stored(start), duration=as_stored(duration))

    def trace(self, effect: EffectData[M, MS]) -> Trace:
        trace, settings = super().trace(effect), effect.settings
        if settings.is_triggered:
            trace.add(scene_range(effect.scene)[1])
            for place in (settings.trigger, *self.unreached(effect)):
                trace.place(place)
        elif settings.order == "NAME":
            trace.add(self.timetable(effect).ranks.tolist())
        elif settings.order in WAVES:
            trace_shapes(trace, self.chosen(effect))
            if settings.order == "ORIGIN" and object_of(settings.origin):
                trace.place(settings.origin)
        if unsettled := timing.unsettled(effect):
            # If another move is in the way, a bake is worth trying again once that has moved.
            moves = [m for obj in self.chosen(effect) for m in object_layers.moves_on(obj)]
            trace.add(
                unsettled, [(object_layers.order_of(m), object_layers.end_of(m)) for m in moves]
            )
        return trace

    def is_intact(self, effect: EffectData[M, MS]) -> bool:
        return super().is_intact(effect) and not timing.unsettled(effect)

    def write_in_steps(
        self, tx: Transaction, effect: EffectData[M, MS], planned: list[Layer]
    ) -> Job[None]:
        yield from super().write_in_steps(tx, effect, planned)
        timing.write(tx, effect)

    def remove(self, effect: EffectData[M, MS], keep: set[Object]) -> None:
        for subject in self.helpers(effect):
            require_editable(subject)
        with Transaction() as tx:
            timing_keys.erase(tx, effect.host)
        super().remove(effect, keep)

    def to_keyframes(self, tx: Transaction, effect: EffectData[M, MS]) -> Job[None]:
        timing_keys.erase(tx, effect.host)
        yield from super().to_keyframes(tx, effect)

    def seal(self, effect: EffectData[M, MS], seal: Seal) -> None:
        super().seal(effect, seal)
        if self.deals_hands:
            seal.add([list(helper.get(HAND, ())) for helper in self.helpers(effect).values()])

    def outputs(self, effect: EffectData[M, MS]) -> set[tuple[ID, Aspect]]:
        return {*super().outputs(effect), (effect.host, "events")}

    def events(self, effect: EffectData[M, MS]) -> list[Event]:
        subjects = [part.subject for part in effect.parts if part.role == LAYER]
        state: MoveState = effect.state
        rows = zip(subjects, state.get("events", ()), strict=False)
        events = [Event.from_row(row, obj, "LANDING") for obj, row in rows if obj and row]
        return sorted(events, key=lambda event: event.frame)

    def schedule(self, effect: EffectData[M, MS]) -> Job[Timetable]:
        """Put the objects in order, and refuse a timing that overlaps or runs too long."""
        timing.settle(effect)
        settings, objects = effect.settings, self.chosen(effect)
        if not objects:
            raise MotionError(
                f"None of the objects is in hand {settings.hand} by frame "
                f"{settings.frame_start:g}. Deal them into hands first, or choose another hand."
            )
        if riders := set(settings.objects).difference(self.movable(settings)):
            names = listed_names(sorted(obj.name for obj in riders))
            remark(f"Children go along with their parents, and do not move by themselves: {names}.")
        if settings.timing == "TRIGGER" and not settings.is_triggered:
            remark("There is no trigger yet, so the objects start in turn. Choose one.")
        state: Any = effect.state
        for name in starts.StartsState.__annotations__:
            state.pop(name, None)
        if settings.is_triggered:
            unseen = self._unseen_by_trigger(effect, objects)
            state |= yield from starts.contacts_found(effect.scene, settings, objects, unseen)
        elif settings.order in starts.BY_POSITION:
            with self.sampler(effect, before=settings.frame_start) as sampler:
                state |= yield from starts.positions_found(sampler, settings, objects)
        table = self.timetable(effect)
        if table.objects:
            self._check_timing(effect, table)
        return table

    @contextmanager
    def sampler(
        self, effect: EffectData[M, MS], before: float = object_layers.LAST
    ) -> Iterator[Sampler]:
        """A sampler that sees neither this move nor any that starts after `before`."""
        later = [
            layer
            for obj in effect.settings.objects
            for layer in object_layers.layers_on(obj)
            if object_layers.order_of(layer) > before
        ]
        sampler = Sampler(effect.scene, self.trace(effect))
        with object_layers.muted(set(later).difference(sampler.ignored)), sampler:
            yield sampler

    def _unseen_by_trigger(self, effect: EffectData[M, MS], objects: list[Object]) -> set[Any]:
        """A later move may carry an object to the trigger, and until it starts does no harm."""
        own, start = set(self.helpers(effect).values()), effect.settings.frame_start
        later = self.layers_from(effect, [(obj, start) for obj in objects])
        return {c for c in later if not (_carries_off(c) and c.target not in own)}

    def _check_timing(self, effect: EffectData[M, MS], table: Timetable) -> None:
        last = float(self.ends(effect, table).max())
        own = set(self.helpers(effect).values())
        check_range(effect.settings.frame_start, last)
        if last > LAST_FRAME:
            raise MotionError(
                f"The {self.label.lower()} would end after frame {LAST_FRAME:,}. Start it earlier."
            )
        ends = dict(zip(table.starts.tolist(), self.ends(effect, table).tolist(), strict=True))
        overlaps = [
            (obj, other)
            for obj, start in self.subjects(effect)
            for other in object_layers.overlapping(obj, self.name, start, ends[start])
            if other.target not in own
        ]
        # A move that is about to leave its old frames checks its new ones at its own bake.
        leaving = timing.helpers_about_to_move(effect) if overlaps else set()
        for obj, other in overlaps:
            if other.target not in leaving:
                other_start = object_layers.order_of(other)
                raise MotionError(
                    f'"{obj.name}" already {self.overlap_phrase} from frame {other_start:g}, '
                    "and the two would overlap. Change the start or the duration."
                )


def store_events(effect: EffectData[Any, MS], rows: Sequence[Any]) -> None:
    """`rows` has an entry for each layer: None, or a frame, a position and a normal."""
    effect.state["events"] = [None if row is None else np.round(row, 7).tolist() for row in rows]


def travels(layer: Any) -> bool:
    """Whether this layer's constraint takes its object elsewhere."""
    kind = KINDS.get(object_layers.kind_of(layer))
    return kind.travels if isinstance(kind, MoveKind) else True


def _carries_off(constraint: Any) -> bool:
    """Whether it is the layer of a move that takes its object away from where it stands."""
    kind = object_layers.is_layer(constraint) and KINDS.get(object_layers.kind_of(constraint))
    return isinstance(kind, MoveKind) and kind.travels and not kind.waits_elsewhere


def next_free_frame(objects: Iterable[Object], earliest: float) -> float:
    """Once a move has taken the objects elsewhere, the next one starts after their last."""
    moves = [layer for obj in objects for layer in object_layers.moves_on(obj)]
    if not any(map(travels, moves)):
        return earliest
    last_end = max(map(object_layers.end_of, moves))
    return max(earliest, float(np.ceil(last_end - _FRAME_ROUNDING)))


def hand_of(obj: Object, frame: float, own: Collection[Object] = ()) -> int:
    """The hand that the object was last dealt into before this frame, or 0."""
    helpers = [layer.target for layer in object_layers.moves_on(obj) if layer.target not in own]
    dealt = [helper[HAND] for helper in helpers if HAND in helper]
    return next((round(hand) for hand, start in reversed(dealt) if start <= frame), 0)
