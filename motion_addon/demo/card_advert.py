"""An example job: deal cards, flip and fan one hand, spark on the ace, and gather the cards.

Two changes that a client might ask for are then made to the finished animation.
`python -m motion_addon.demo.card_advert FILE.blend` saves the result.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from .. import api, register
from ..blender.process import run_and_exit
from .card_pictures import save_pictures


class Advert(NamedTuple):
    cards: list[Any]
    deal: api.Effect
    flip: api.Effect
    fan: api.Effect
    sparks: api.Effect
    gather: api.Effect


def build_advert(location: Any = (0, 0, 0), width: float = 0.064) -> Advert:
    with tempfile.TemporaryDirectory() as folder:
        save_pictures(Path(folder), 20)
        cards = api.add_deck(folder=folder, width=width, location=location)
    ace = cards[0]
    # Each move starts when the previous one ends, unless it is given a start frame.
    deal = api.deal(cards, layout="HANDS", hands=4, duration=0.45, total=1.2, spin=1, height=0.7)
    flip = api.flip(cards, hand=1, duration=0.4)
    fan = api.deal(cards, hand=1, layout="FAN", angle=1.1, duration=0.4, ease="SPRING", bounce=0.3)
    sparks = api.add_burst(fan, only=[ace], count=40)
    # The top card is gathered first.
    gather = api.deal(
        cards,
        layout="STACK",
        frame_start=65,
        duration=0.4,
        total=0.85,
        order="POSITION",
        order_axis="Z",
        reverse_order=True,
    )
    return Advert(cards, deal, flip, fan, sparks, gather)


def apply_client_changes(advert: Advert) -> None:
    """Makes the deal 20% faster, and for six players."""
    advert.deal.retime(1.2)
    advert.deal.update(hands=6)
    # The later moves depend on the deal. In a window, Auto Update would bake them again.
    api.bake_all()


def _main(filepath: str) -> None:
    register()
    bpy.ops.wm.read_homefile(use_empty=True)
    apply_client_changes(build_advert())
    bpy.ops.wm.save_as_mainfile(filepath=str(Path(filepath).resolve()))


if __name__ == "__main__":
    run_and_exit(lambda: _main(sys.argv[1] if len(sys.argv) > 1 else "card_advert.blend"))
