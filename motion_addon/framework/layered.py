"""The base of the effects that add motion to the user's own objects.

Each moved object, called a subject, gets a layer: a constraint that reads a hidden, keyed helper.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import ID, Collection, Object

from ..blender.animation import flatten, object_layers
from ..blender.data.objects import collections_by_object, delete_objects, require_editable
from ..blender.data.timeline import frames_per_second
from ..blender.evaluation.dependencies import Aspect, Trace
from ..blender.transaction import Transaction
from ..core.animation.layers import Layer
from ..core.jobs import Job, finish, nth_of
from .base import EffectData, Kind, Part, S, T

LAYER = "layer"


class LayeredKind(Kind[S, T]):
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

    def ignored_layers(self, effect: EffectData[S, T]) -> list[Any]:
        """The constraints that a bake must not see: its own layers, and those that come later."""
        own = set(self.helpers(effect).values())
        return [
            constraint
            for subject, order in self.subjects(effect)
            for constraint in object_layers.layers_on(subject)
            if constraint.target in own or object_layers.order_of(constraint) > order
        ]

    def trace(self, effect: EffectData[S, T]) -> Trace:
        trace = Trace(effect.scene, self.ignored_layers(effect))
        trace.add(frames_per_second(effect.scene))
        for subject, _ in self.subjects(effect):
            trace.place(subject)
        return trace

    def write(self, tx: Transaction, effect: EffectData[S, T], planned: Sequence[Layer]) -> None:
        finish(self.write_in_steps(tx, effect, planned))

    def write_in_steps(
        self, tx: Transaction, effect: EffectData[S, T], planned: Sequence[Layer]
    ) -> Job[None]:
        old = self.helpers(effect)
        collections = collections_by_object(effect.scene)
        parts = []
        for (subject, order), layer in zip(self.subjects(effect), planned, strict=True):
            helper = old.pop(subject, None) or self.new_helper(
                tx, effect, subject, collections.get(subject, ())
            )
            object_layers.connect_layer(tx, subject, helper, layer, self.name, order)
            parts.append(Part(LAYER, helper, subject))
        # Keys come last, since naming a constraint makes Blender search all the animation.
        for index, (part, layer) in enumerate(zip(parts, planned, strict=True)):
            yield index / len(planned)
            object_layers.key_helper(tx, part.data, layer)
        kept = {part.data for part in parts}
        dropped = [part for part in effect.parts if part.data and part.data not in kept]
        for part in dropped:
            if part.subject:
                object_layers.retire(tx, part.subject, part.data)
        if dropped:
            tx.on_commit(lambda: _remove_layers(dropped))
        effect.parts = parts

    def new_helper(
        self,
        tx: Transaction,
        effect: EffectData[S, T],
        subject: Object,
        home: Sequence[Collection] = (),
    ) -> Object:
        return object_layers.new_helper(tx, effect.scene, subject, self.label, home=home)

    def is_intact(self, effect: EffectData[S, T]) -> bool:
        helpers = self.helpers(effect)
        subjects = [subject for subject, _ in self.subjects(effect)]
        return list(helpers) == subjects and all(
            object_layers.layer_from(subject, helper) and object_layers.is_in_order(subject)
            for subject, helper in helpers.items()
        )

    def outputs(self, effect: EffectData[S, T]) -> set[tuple[ID, Aspect]]:
        return {(helper, "transform") for helper in self.helpers(effect).values()}

    def remove(self, effect: EffectData[S, T], keep: set[Object]) -> None:
        for subject in self.helpers(effect):
            require_editable(subject)
        _remove_layers(effect.parts, effect.host)

    def to_keyframes(self, tx: Transaction, effect: EffectData[S, T]) -> Job[None]:
        helpers = self.helpers(effect)
        plans = []
        for index, (subject, helper) in enumerate(helpers.items()):
            planning = flatten.plan_keys(effect.scene, subject, helper)
            plans.append((yield from nth_of(planning, index, len(helpers))))
        for subject, plan in zip(helpers, plans, strict=True):
            flatten.write_keys(tx, subject, {subject: plan})
        tx.on_commit(lambda: _remove_layers(effect.parts, effect.host))


def _remove_layers(parts: Sequence[Part], *others: Object) -> None:
    """Delete the helpers and `others`, and take the layers off their objects and duplicates."""
    helpers = {part.data for part in parts if part.data}
    for obj in [obj for obj in bpy.data.objects if obj.constraints and not obj.library]:
        for helper in helpers.intersection(layer.target for layer in object_layers.layers_on(obj)):
            object_layers.remove_layer(obj, helper)
    delete_objects([*helpers, *others])
