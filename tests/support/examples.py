"""One example of each effect, for the promises that all of them keep."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from bursts import instances
from hoses import poly_curve
from levels import camera, floor
from rigs import chain, tailed, tails
from scenery import card, cube, empty, key, mover, play, text, vertices

from motion_addon import api

FRAMES = [1, 4, 8.5, 13, 30]
SHORT_ROPE = {"mode": "ROPE", "segments": 6, "frame_end": 13}


@dataclass(frozen=True)
class Example:
    kind: str
    inputs: Callable[[], list]
    arguments: Callable[[list], dict]
    change: dict
    variant: str = ""

    def __str__(self):
        return self.kind + self.variant

    def steps(self, inputs):
        return api.add_in_steps(self.kind, **self.arguments(inputs))

    def add(self, inputs):
        arguments = self.arguments(inputs)
        return CALLS[self.kind](**arguments)


def moving_ends():
    return [empty("Start"), key(empty("End"), "location", {1: (2, 0, 0), 20: (1, 2, 1)})]


def wagging():
    return [tailed(3, {1: 0, 9: 1})[0]]


def growing():
    return [key(cube(), "scale", {1: (1, 1, 1), 9: (2, 1, 3)})]


def moving_text():
    return key(text("Li T"), "location", {1: (0, 0, 0), 10: (3, 1, 0)})


CALLS = {
    "CURVE": api.add_curve,
    "HOSE": api.add_hose,
    "SPRING": api.add_spring,
    "FLIP": api.flip,
    "EXPLODE": api.explode,
    "SHATTER": api.shatter,
    "DEAL": api.deal,
    "FOLLOW": api.follow_path,
    "ANIMATE": api.animate_in,
    "SPLIT_TEXT": api.split_text,
    "BURST": api.add_burst,
    "WALK": api.walk,
}
EXAMPLES = [
    Example(
        "CURVE", moving_ends, lambda i: {"points": [i[0], (1, 0, 3), i[1]]}, {"kind": "QUADRATIC"}
    ),
    Example("HOSE", moving_ends, lambda i: {"anchor": i[0], "target": i[1]}, {"length": 4}),
    Example(
        "HOSE",
        lambda: [*moving_ends(), cube(location=(1, 0, -1.3))],
        lambda i: {"anchor": i[0], "target": i[1], "colliders": i[2:], **SHORT_ROPE},
        {"length": 4},
        " as a rope",
    ),
    Example("SPRING", lambda: [mover()], lambda i: {"obj": i[0]}, {"bounce": 0.8}),
    Example(
        "SPRING",
        wagging,
        lambda i: {"obj": i[0], "bones": list(chain(3))},
        {"stretch": 0.5},
        " on bones",
    ),
    Example(
        "SPRING",
        growing,
        lambda i: {"obj": i[0], "data_path": "scale"},
        {"bounce": 0.8},
        " on a number",
    ),
    Example("FLIP", lambda: [card("A"), card("B")], lambda i: {"objects": i}, {"axis": "X"}),
    Example("EXPLODE", lambda: [cube()], lambda i: {"obj": i[0]}, {"pieces": "TRIANGLES"}),
    Example(
        "EXPLODE",
        lambda: [cube()],
        lambda i: {"obj": i[0], "output": "SINGLE", "thickness": 0.1},
        {"pieces": "TRIANGLES"},
        " as a single mesh",
    ),
    Example(
        "EXPLODE",
        lambda: [cube(), cube("Other", location=(3, 0, 0))],
        lambda i: {"obj": i[0], "others": i[1:]},
        {"output": "SINGLE", "distance": 1},
        " of an assembly",
    ),
    Example(
        "SHATTER",
        lambda: [cube(location=(0, 0, 1.2))],
        lambda i: {"obj": i[0], "cells": 3, "blast": 2, "duration": 0.3},
        {"cells": 2},
    ),
    Example(
        "DEAL",
        lambda: [card("A"), card("B", location=(0, 0, 0.04))],
        lambda i: {"objects": i, "layout": "HANDS", "order": "POSITION"},
        {"layout": "FAN"},
    ),
    Example(
        "FOLLOW",
        lambda: [poly_curve([(0, 0, 0), (3, 0, 0), (3, 2, 1)]), card("A"), card("B")],
        lambda i: {"curve": i[0], "objects": i[1:], "duration": 1},
        {"repeat": "PING_PONG"},
    ),
    Example(
        "ANIMATE",
        lambda: [card("A"), card("B", location=(1, 0, 0))],
        lambda i: {"objects": i, "offset": (0, 1, 2), "scale": (0.5, 1, 2), "ease": "BACK"},
        {"randomness": 0.5},
    ),
    Example("SPLIT_TEXT", lambda: [moving_text()], lambda i: {"obj": i[0]}, {"by": "WORD"}),
    Example(
        "BURST",
        lambda: [mover()],
        lambda i: {"events": [(2, (0, 0, 0))], "emitter": i[0], "count": 3},
        {"look": "CONFETTI"},
    ),
    Example(
        "BURST",
        lambda: [cube()],
        lambda i: {"events": [(2, (0, 0, 0))], "particle": i[0], "count": 3, "output": "SINGLE"},
        {"speed": 1},
        " as a single object",
    ),
    Example(
        "WALK",
        lambda: [floor(), camera(), cube("Body", location=(0, 0, 1))],
        lambda i: {"obj": i[1], "body": i[2], "inputs": [{"forward": 1, "jump": True}]},
        {"jump_height": 0.5},
    ),
]


def motion_of(effect):
    """The vertices of everything that the effect makes or moves, at a few frames."""
    objects = [*effect.created, *(link for _, link in effect.settings.links())]
    if getattr(effect.settings, "bones", None):
        return tails(effect.owner, effect.settings.bones, FRAMES)
    if effect.kind == "BURST" and effect.settings.output == "SINGLE":
        return play(lambda swarm: instances(swarm).sum(axis=0), effect.created[1], [1, 4, 8.5, 13])
    shown = [
        o for o in objects if getattr(o, "type", "") in {"MESH", "CURVE"} and not o.hide_viewport
    ]
    return play(lambda group: np.concatenate([vertices(obj) for obj in group]), shown, FRAMES)


def differs(a, b):
    return a.shape != b.shape or not np.allclose(a, b, atol=1e-3)
