"""The base of the effects that add motion to the user's own objects.

Each moved object, called a subject, gets a layer: a constraint that reads a hidden, keyed helper.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Container, Iterable, Sequence
from typing import Any, ClassVar

from bpy.types import ID, Object

from ..blender.animation import flatten, helper_keys, object_layers
from ..blender.data.objects import delete_objects, require_editable
from ..blender.data.timeline import check_range, frames_per_second, scene_range
from ..blender.evaluation.dependencies import Aspect, Trace
from ..blender.evaluation.sampling import Sampler
from ..blender.evaluation.seal import Seal
from ..blender.transaction import Transaction
from ..core.animation.compensation import compensated
from ..core.animation.compression import KeyBudget
from ..core.animation.layers import Layer
from ..core.jobs import Job, finish, nth_of
from .base import AnyEffect, EffectData, Kind, Part, S, T
from .moves import nesting

LAYER = "layer"


class LayeredKind(Kind[S, T]):
    travels: ClassVar[bool] = False
    """Whether it takes its objects elsewhere. The constraints that aim or ground them follow it."""

    @abstractmethod
    def subjects(self, effect: EffectData[S, T]) -> list[tuple[Object, float]]:
        """Each moved object, with the order of its layer."""

    @abstractmethod
    def settings_for(self, effect: EffectData[S, T], subject: Object, duplicate: Object) -> S:
        """Settings that give a duplicate of one subject the same motion, as its own effect."""

    def adopts(self, host: Object, helper: Object) -> bool:
        """Whether a duplicate that reads this helper gets an effect of its own."""
        return True

    def companions(self, settings: S) -> list[Object]:
        """The other duplicates that the result of `settings_for` takes in."""
        return []

    def helpers(self, effect: EffectData[S, T]) -> dict[Object, Object]:
        """Each moved object, with the helper that holds its keys."""
        return {p.subject: p.data for p in effect.parts if p.role == LAYER and p.subject and p.data}

    def constraints(self, effect: EffectData[S, T]) -> list[Any]:
        """Its own layers."""
        layers = (object_layers.layer_from(*pair) for pair in self.helpers(effect).items())
        return list(filter(None, layers))

    def ignored_layers(self, effect: EffectData[S, T]) -> list[Any]:
        """The constraints that a bake must not see: its own layers, and all that comes later."""
        return self.layers_from(effect, self.subjects(effect))

    def layers_from(
        self, effect: EffectData[S, T], orders: Iterable[tuple[Object, float]]
    ) -> list[Any]:
        """On each object, the effect's own layer, and all that would follow one of this order."""
        helpers = self.helpers(effect)
        own = set(helpers.values())
        ignored = []
        for subject, order in orders:
            layers = object_layers.layers_on(subject)
            ignored += [c for c in layers if c.target in own or object_layers.order_of(c) > order]
            if len(layers) < len(subject.constraints):
                ignored += object_layers.user_constraints_after(
                    subject, helpers.get(subject), order, travels=self.travels
                )
        return ignored

    def trace(self, effect: EffectData[S, T]) -> Trace:
        trace = Trace(effect.scene, self.ignored_layers(effect))
        trace.add(frames_per_second(effect.scene))
        for subject, _ in self.subjects(effect):
            trace.place(subject)
        self.trace_followers(effect, trace)
        return trace

    def trace_followers(self, effect: EffectData[S, T], trace: Trace) -> None:
        """Add what it takes to cancel the motion that one subject passes on to another."""
        followers = nesting.followers([subject for subject, _ in self.subjects(effect)])
        if not followers:
            return
        layers = [c for c in self.ignored_layers(effect) if object_layers.is_layer(c)]
        # The followers' own later constraints are traced too, which at worst costs a bake.
        shown = Trace(effect.scene, layers)
        for follower in followers:
            shown.place(follower)
        trace.add(shown.fingerprint, scene_range(effect.scene))
        trace.reads |= shown.reads

    def write(self, tx: Transaction, effect: EffectData[S, T], planned: Sequence[Layer]) -> None:
        finish(self.write_in_steps(tx, effect, list(planned)))

    def write_in_steps(
        self, tx: Transaction, effect: EffectData[S, T], planned: list[Layer]
    ) -> Job[None]:
        """Write a layer for each subject. This empties `planned`, to free memory as it goes."""
        orders = dict(self.subjects(effect))
        layers = dict(zip(orders, planned, strict=True))
        planned.clear()
        old = self.helpers(effect)
        lacking = [subject for subject in orders if subject not in old]
        known = old | dict(zip(lacking, self.new_helpers(tx, effect, lacking), strict=True))
        helpers = {subject: known[subject] for subject in orders}
        fresh: dict[str, Any] = {}
        for subject, order in orders.items():
            helper, layer = helpers[subject], layers[subject]
            object_layers.connect_layer(
                tx, subject, helper, layer, self.name, order, travels=self.travels, fresh=fresh
            )
        self._replace_parts(tx, effect, helpers)
        followers = nesting.followers(list(helpers))
        frames = _frames_of(effect, layers.values()) if followers else (0.0, 0.0)
        budget = KeyBudget(len(followers) * (frames[1] - frames[0]))
        nested = {follower: layers.pop(follower) for follower in followers}
        keyer = helper_keys.HelperKeyer(tx)
        # Keys come last, since naming a constraint makes Blender search all the animation.
        for index, subject in enumerate(list(layers)):
            yield index / len(helpers)
            keyer.key(helpers[subject], layers.pop(subject))
        for index, follower in enumerate(followers, len(helpers) - len(followers)):
            planning = self._compensated(effect, follower, nested.pop(follower), frames)
            layer = budget.fitted((yield from nth_of(planning, index, len(helpers))))
            helper, order = helpers[follower], orders[follower]
            object_layers.connect_layer(
                tx, follower, helper, layer, self.name, order, travels=self.travels
            )
            keyer.key(helper, layer)

    def _replace_parts(
        self, tx: Transaction, effect: EffectData[S, T], helpers: dict[Object, Object]
    ) -> None:
        kept = set(helpers.values())
        dropped = [part for part in effect.parts if part.data not in kept]
        for part in dropped:
            if part.subject and part.data:
                object_layers.retire(tx, part.subject, part.data)
        if dropped:
            tx.on_commit(lambda: self._remove_layers(dropped))
        effect.parts = [Part(LAYER, helper, subject) for subject, helper in helpers.items()]

    def _compensated(
        self, effect: EffectData[S, T], follower: Object, layer: Layer, frames: tuple[float, float]
    ) -> Job[Layer]:
        """The follower's layer, less what its leaders' new layers already do to it."""
        ignored = self.ignored_layers(effect)
        own = set(self.helpers(effect).values())
        later = [
            c
            for c in ignored
            if c.id_data == follower or (object_layers.is_layer(c) and c.target not in own)
        ]
        tracks = []
        for index, unseen in enumerate((ignored, later)):
            trace = Trace(effect.scene, unseen)
            trace.place(follower)
            with Sampler(effect.scene, trace) as sampler:
                sampling = sampler.matrices([sampler.probe(follower)], *frames)
                tracks.append((yield from nth_of(sampling, index, 3)))
        alone, carried = tracks
        return (yield from nth_of(compensated(layer, alone, carried), 2, 3))

    def new_helpers(
        self, tx: Transaction, effect: EffectData[S, T], subjects: Sequence[Object]
    ) -> list[Object]:
        return object_layers.new_helpers(tx, effect.scene, subjects, self.label)

    def is_intact(self, effect: EffectData[S, T]) -> bool:
        helpers = self.helpers(effect)
        subjects = [subject for subject, _ in self.subjects(effect)]
        return list(helpers) == subjects and all(
            (layer := object_layers.layer_from(subject, helper))
            and object_layers.is_in_place(subject, layer, travels=self.travels)
            for subject, helper in helpers.items()
        )

    def seal(self, effect: EffectData[S, T], seal: Seal) -> None:
        for subject, helper in self.helpers(effect).items():
            helper_keys.seal_helper(seal, helper)
            if not seal.keys_only and (layer := object_layers.layer_from(subject, helper)):
                object_layers.seal_layer(seal, subject, layer)

    def outputs(self, effect: EffectData[S, T]) -> set[tuple[ID, Aspect]]:
        return {(helper, "transform") for helper in self.helpers(effect).values()}

    def remove(self, effect: EffectData[S, T], keep: set[Object]) -> None:
        for subject in self.helpers(effect):
            require_editable(subject)
        self._remove_layers(effect.parts, effect.host, keep=keep)

    def to_keyframes(self, tx: Transaction, effect: EffectData[S, T]) -> Job[None]:
        helpers = self.helpers(effect)
        plans = []
        for index, (subject, helper) in enumerate(helpers.items()):
            planning = flatten.plan_keys(effect.scene, subject, helper)
            plans.append((yield from nth_of(planning, index, len(helpers))))
        for subject, plan in zip(helpers, plans, strict=True):
            flatten.write_keys(tx, subject, {subject: plan})
        tx.on_commit(lambda: self._remove_layers(effect.parts, effect.host))

    def _remove_layers(
        self, parts: Sequence[Part], *others: Object, keep: Container[Object] = ()
    ) -> None:
        """Delete the helpers and `others`, and take the layers off their objects and duplicates."""
        helpers = {part.data for part in parts if part.data}
        for part in parts:
            subject = part.subject
            if subject and not (subject.library or object_layers.layer_from(subject, part.data)):
                object_layers.remove_remains(subject, self.name)
        for obj, helper in object_layers.readers_and_helpers():
            if helper in helpers:
                object_layers.remove_layer(obj, helper)
        delete_objects(obj for obj in (*helpers, *others) if obj not in keep)


def _frames_of(effect: AnyEffect, layers: Iterable[Layer]) -> tuple[float, float]:
    """The scene's frames with one to spare for motion blur, widened to those of the layers."""
    first, last = scene_range(effect.scene)
    frames = [first - 1.0, last + 1.0]
    for layer in layers:
        frames += [layer.track.frames[0], layer.track.frames[-1], layer.end or last]
    check_range(min(frames), max(frames))
    return float(min(frames)), float(max(frames))
