"""The guides of Split Text: the origin of each letter."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ....ui.viewport.shapes import MAX_MARKS, Anchor, Dots, Guide, Role, evenly_chosen
from ..state import LETTER, SplitTextData


def guides(effect: SplitTextData) -> Iterator[Guide]:
    for letter in evenly_chosen(effect.made(LETTER), MAX_MARKS):
        yield Dots(Role.MARK, np.zeros((1, 3)), Anchor.at(letter))
