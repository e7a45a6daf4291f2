"""A move takes a list of objects through the same motion, one after another."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, TypedDict, TypeVar

import numpy as np
from bpy.types import ID, Object, Scene

from ...blender.animation import object_layers, timing_keys
from ...blender.data.objects import collections_beside, new_empty, require_editable, world_matrix
from ...blender.data.timeline import check_range, frames_per_second, scene_range
from ...blender.evaluation.dependencies import Aspect, Trace
from ...blender.evaluation.sampling import Sampler
from ...blender.evaluation.seal import Seal
from ...blender.transaction import Transaction
from ...core.animation import stagger
from ...core.animation.layers import Layer
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ...core.remarks import remark
from ..base import EffectData, Event
from ..declarations.specs import LAST_FRAME, as_stored
from ..layered import LAYER, LayeredKind
from ..notes import listed_names
from ..protocols import (
    BakesUnmuted,
    EmitsEvents,
    MutableByConstraints,
    Sequenced,
    TranslatesSettings,
)
from ..storage.record_schema import KINDS
from . import nesting, timing
from .sampled_boxes import boxes_at, size_of
from .settings import MoveSettings


class MoveState(TypedDict, total=False):
    ranks: list[int]
    """The objects' order at the last bake, if it goes by their positions."""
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


class Timetable(NamedTuple):
    objects: list[Object]
    """In the order of the settings' list, as are the ranks and the starts."""
    ranks: Array
    """0 for the object that starts first."""
    starts: Array
    frames: float
    """How many frames each object's move takes."""


class MoveKind(
    LayeredKind[M, MS],
    MutableByConstraints[M, MS],
    BakesUnmuted[M, MS],
    Sequenced[M, MS],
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

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        objects = given.get("objects", ())
        start = next_free_frame(objects, scene_range(scene)[0])
        if given.get("after_previous"):
            moves = [layer for obj in objects for layer in object_layers.moves_on(obj)]
            start = max(map(object_layers.end_of, moves), default=start)
        return {"frame_start": start}

    def stored_changes(self, effect: EffectData[M, MS], changes: dict[str, Any]) -> dict[str, Any]:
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

    def timetable(self, effect: EffectData[M, MS]) -> Timetable:
        settings, objects = effect.settings, self.chosen(effect)
        state: MoveState = effect.state
        ranks = np.arange(len(objects))
        if settings.order == "NAME":
            ranks = stagger.ranks_by_name([obj.name for obj in objects])
        elif settings.order == "RANDOM":
            ranks = stagger.ranks_at_random(len(objects), settings.seed)
        elif settings.order != "LIST" and len(state.get("ranks", ())) == len(objects):
            # Finding positions takes sampling, so the last bake's order is used until the next.
            ranks = np.array(state["ranks"], dtype=int)
        if settings.reverse_order:
            ranks = len(objects) - 1 - ranks
        fps = frames_per_second(effect.scene)
        duration, delay = settings.duration_and_delay(len(objects))
        return Timetable(
            objects, ranks, settings.frame_start + ranks * (delay * fps), duration * fps
        )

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
        duration = effect.settings.duration_and_delay(len(self.chosen(effect)))[0]
        alone = replace(effect.settings, objects=(duplicate,), hand=0, timing="STAGGER")
        alone = replace(alone, after_previous=False)
        return replace(alone, frame_start=as_stored(start), duration=as_stored(duration))

    def trace(self, effect: EffectData[M, MS]) -> Trace:
        trace = super().trace(effect)
        if effect.settings.order == "NAME":
            trace.add(self.timetable(effect).ranks.tolist())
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
        state: MoveState = effect.state
        state.pop("ranks", None)
        if settings.order in {"POSITION", "DISTANCE"}:
            with self.sampler(effect, before=settings.frame_start) as sampler:
                boxes = yield from boxes_at(sampler, objects, settings.frame_start)
            ranks = stagger.ranks_along(boxes.centres, "XYZ".index(settings.order_axis))
            if settings.order == "DISTANCE":
                ranks = stagger.ranks_outward(boxes.centres)
            state["ranks"] = ranks.tolist()
        table = self.timetable(effect)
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
