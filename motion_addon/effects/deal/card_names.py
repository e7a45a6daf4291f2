"""Tell the fronts and backs of cards apart by the names of their image files."""

from __future__ import annotations

import enum
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.errors import MotionError

NO_BACK = "NONE"
"""The value of the Back setting that asks for a plain back."""

_MAX_LISTED = 20
_DECK_WORDS = {"card", "cards", "deck"}
_FILLERS = _DECK_WORDS | {"playing", "of", "the", "image", "texture", "default"}
_QUALIFIERS = _FILLERS | {
    *("red", "green", "blue", "yellow", "orange", "purple", "pink", "brown", "black", "white"),
    *("grey", "gray", "gold", "silver", "dark", "light"),
    *("alt", "copy", "old", "new", "final", "design", "v", "x"),
}
_TITLE_WORDS = {"the", "to", "in", "into", "from", "at", "on", "and", "my", "your", "me", "it"}
_COMPOUND = re.compile(r"(playing)?(cards?|deck)?(back|front)(side|face)?")


class Sides(NamedTuple):
    front: Path | None
    back: Path | None


class _Reading(enum.Enum):
    """What a file's name says about it."""

    THE_BACK = "back, card_back, backside"
    A_BACK = "cardBack_blue1, red_back, back_dragon"
    LABEL = "dragon_back, but also fall_back"
    PHRASE = "Rider Waite Back, but also Running Back and Backside 180"
    TITLE = "Back to the Future"
    FRONT = "ace, backgammon, QuarterBack"


_SURE_BACKS = _Reading.THE_BACK, _Reading.A_BACK


def card_sides(files: Sequence[Path], back: Path | None, *, is_chosen: bool) -> list[Sides]:
    """Each card's images, in the order of the files.

    If `is_chosen`, `back` is the user's choice, and None asks for a plain back.
    """
    readings = {file: _reading(file.stem) for file in files}
    own_backs = _own_backs(readings)
    paired = {*own_backs, *own_backs.values()}
    unpaired = {file: reading for file, reading in readings.items() if file not in paired}
    if not is_chosen:
        back = _back_beside_pairs(unpaired) if own_backs else _only_back(unpaired)
    spare = {*_SURE_BACKS}
    if back and readings.get(back) in {_Reading.A_BACK, _Reading.LABEL, _Reading.PHRASE}:
        # Files that are named as the back is are other designs for it.
        spare |= {_Reading.LABEL, readings[back]}
    others = {file for file, reading in unpaired.items() if reading not in spare and file != back}
    if is_chosen and not others:
        return [Sides(front, back) for front in own_backs]
    fronts = [file for file in files if file in own_backs or file in others]
    return [Sides(front, own_backs.get(front, back)) for front in fronts]


def listed(files: Sequence[Path]) -> str:
    names = ", ".join(f'"{file.name}"' for file in files[:_MAX_LISTED])
    return names + (f" and {len(files) - _MAX_LISTED:,} more" if files[_MAX_LISTED:] else "")


def _only_back(readings: dict[Path, _Reading]) -> Path | None:
    def read_as(*wanted: _Reading) -> list[Path]:
        return [file for file, reading in readings.items() if reading in wanted]

    sure = read_as(_Reading.THE_BACK) or read_as(_Reading.A_BACK)
    candidates = sure + read_as(_Reading.LABEL) or read_as(_Reading.PHRASE)
    if len(candidates) > 1:
        raise MotionError(
            f"Several images could be the back: {listed(candidates)}. Set Back to the one to use."
        )
    if not candidates and (titles := read_as(_Reading.TITLE)):
        raise MotionError(
            f"{listed(titles)} could be a front or the back. "
            f"Set Back to the image to use, or to {NO_BACK} for a plain back."
        )
    return next(iter(candidates), None)


def _back_beside_pairs(unpaired: dict[Path, _Reading]) -> Path | None:
    """The back for the cards that have none of their own."""
    shared = [file for file, reading in unpaired.items() if reading is _Reading.THE_BACK]
    fronts = [file for file, reading in unpaired.items() if reading not in _SURE_BACKS]
    if fronts and len(shared) != 1:
        raise MotionError(
            f"The other cards have backs of their own, but not {listed(fronts)}. "
            f"Set Back to the image to use, or to {NO_BACK} for a plain back."
        )
    return next(iter(shared), None)


def _own_backs(readings: dict[Path, _Reading]) -> dict[Path, Path]:
    """The backs of fronts that have their own: 1_front and 1_back, or ace and ace_back."""
    backs: dict[tuple[str, ...], list[Path]] = {}
    fronts: dict[Path, tuple[str, tuple[str, ...]]] = {}
    for file in readings:
        side, card = _side_and_card(file.stem)
        if side == "back":
            backs.setdefault(card, []).append(file)
        else:
            fronts[file] = side, card
    # A lone back is the whole deck's, even if it is called 1_back.
    if sum(map(len, backs.values())) < 2:
        return {}
    matches = {
        front: back
        for front, (side, card) in fronts.items()
        for back in backs.get(card, ())[:1]
        if readings[back] is not _Reading.THE_BACK
        and (side or readings[back] is not _Reading.FRONT)
    }
    if len(matches) == len(fronts):
        return matches
    # Beside the cards 1 to 52, back1 and back2 are two designs and not the backs of two cards.
    return {
        front: back
        for front, back in matches.items()
        if fronts[front][0] or _words(back.stem)[-1] == "back"
    }


def _side_and_card(name: str) -> tuple[str, tuple[str, ...]]:
    """The last word that names a side, or "", and the other words."""
    words = _words(name)
    for index in reversed(range(len(words))):
        if words[index] in {"front", "face", "back"}:
            return words[index], (*words[:index], *words[index + 1 :])
    return "", tuple(words)


def _reading(name: str) -> _Reading:
    words = _words(name)
    if "back" not in words or _side_and_card(name)[0] == "front":
        return _Reading.FRONT
    others = [word for word in words if word != "back"]
    if _FILLERS.issuperset(others):
        return _Reading.THE_BACK
    if name.lower().startswith("backside ") and _QUALIFIERS.isdisjoint(others):
        return _Reading.PHRASE
    # "back_in_blue" is a design, but "Back in Black" is a title.
    qualifiers = _QUALIFIERS if " " in name else _QUALIFIERS | {"in"}
    if all(word in qualifiers or word.isdigit() for word in others):
        return _Reading.A_BACK
    place = words.index("back")
    is_title = not _TITLE_WORDS.isdisjoint(words[place + 1 :])
    if not is_title and _DECK_WORDS.intersection(words[:place][-1:]):
        return _Reading.A_BACK
    if not re.search(r"(?<![a-z])back(?![a-z])", name.lower()):
        return _Reading.FRONT
    # In a title, "Back" is written like the other words, and is not a tag after them.
    is_title |= name.endswith(" Back") and " - " not in name and not _TITLE_WORDS.isdisjoint(words)
    if is_title and _DECK_WORDS.isdisjoint(words[place:]):
        return _Reading.TITLE
    if re.search(r"\w back|back \w", name.lower()):
        return _Reading.PHRASE
    return _Reading.A_BACK if place == 0 else _Reading.LABEL


def _words(name: str) -> list[str]:
    """In lower case, split at punctuation, digits and capitals. Numbers lose leading zeros."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    words: list[str] = []
    for word in re.findall(r"[0-9]+|[a-z]+|[^\x00-\x7f]+", spaced):
        if compound := _COMPOUND.fullmatch(word):
            words += filter(None, compound.groups()[:3])
        elif word not in {"side", "face"} or words[-1:] not in (["back"], ["front"]):
            words.append(word.lstrip("0") or "0")
    return words
