"""The motion of the stand-ins, as arrays with a row for each sample of all the clips."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...core.animation.clip import SampledTRS
from ...core.geometry.vectors import Array

UNIQUE_NAME = re.compile(r"Motion Clip #\d{7}")


def unique_name(number: int) -> str:
    """A stand-in's name in Blender, by which it is found in the exporter's file."""
    return f"Motion Clip #{number:07}"


class Span(NamedTuple):
    """One clip."""

    name: str
    samples: slice


@dataclass
class Timeline:
    """The samples of all the clips, one clip after another."""

    spans: list[Span] = field(default_factory=list)
    frames: Array = field(default_factory=lambda: np.empty(0))
    """Each sample's frame in Blender."""
    seconds: Array = field(default_factory=lambda: np.empty(0))
    """Each sample's time in its clip."""

    def add(self, name: str, frames: Array, seconds: Array) -> None:
        self.spans.append(Span(name, slice(len(self.frames), len(self.frames) + len(frames))))
        self.frames, self.seconds = np.append(self.frames, frames), np.append(self.seconds, seconds)

    def describe(self, sample: int) -> str:
        frame = f"frame {self.frames[sample]:.5g}"
        name = next(span.name for span in self.spans if sample < span.samples.stop)
        return f'{frame} of "{name}"' if len(self.spans) > 1 else frame


class Morph(NamedTuple):
    """The weights of a mesh's shape keys at some samples, among them the ends of every clip."""

    samples: Array
    weights: Array

    def at(self, sample: int, timeline: Timeline) -> Array:
        after = int(np.searchsorted(self.samples, sample))
        if self.samples[after] == sample:
            return np.asarray(self.weights[after])
        start, now, end = timeline.frames[[self.samples[after - 1], sample, self.samples[after]]]
        before = self.weights[after - 1]
        return np.asarray(before + (now - start) / (end - start) * (self.weights[after] - before))


@dataclass(eq=False)
class Node:
    """An object or a joint of the file."""

    obj: Any
    """The stand-in. For a joint, that of its armature."""
    parent: Node | None = None
    motion: SampledTRS | None = None
    """Relative to the parent. A skinned mesh has none."""
    bone: str = ""
    rest: SampledTRS | None = None
    """A joint's rest pose, relative to its parent's."""
    morph: Morph | None = None
    lenses: Array | None = None
    """A camera's focal lengths."""
    owner: Any = None
    """The user's object, all or part of which this shows."""
    absent: Array | None = None
    """For each sample, whether it is hidden by being tiny."""

    @property
    def kind(self) -> str:
        return "BONE" if self.bone else str(self.obj.type)
