"""What a bone's name says about the part that it moves. The Japanese words are MMD's."""

from __future__ import annotations

import re

_WORDS = {
    "SKIRT": r"\b(skirt|dress|cape|cloak|coat|robe)s?\b|スカート|マント",
    "HAIR": r"\b(hair|bang|braid|(pony|pig|twin) ?tail)s?\b|髪",
    "FLESH": r"\b(belly|tummy|breast|bust|butt|buttock|cheek|jowl|jiggle)s?\b|胸",
    "OTHER": r"\b(tail|ear|antenna|scarf|ribbon|sleeve|tassel)s?\b|尻尾",
    "TIP": r"\b(end|nub|tweak)\b|先$",
}
_BREAKS = re.compile(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])")
_SIDES = {"l", "r", "f", "b", "left", "right", "front", "back", "side"}


def _words(name: str) -> list[str]:
    return _BREAKS.sub(" ", name).lower().split()


def is_named_as(name: str, part: str) -> bool:
    return re.search(_WORDS[part], " ".join(_words(name))) is not None


def is_named_as_dangling(name: str) -> bool:
    return any(is_named_as(name, part) for part in ("SKIRT", "HAIR", "OTHER"))


def stem(name: str) -> str:
    """Without numbers and sides, so that all the chains of one skirt have the same."""
    return " ".join(word for word in _words(name) if word not in _SIDES)
