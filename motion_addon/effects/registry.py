"""The one list of effects."""

from __future__ import annotations

from importlib import import_module

from ..framework.base import AnyKind

# Each effect's folder, and the name of the class in its kind.py. Buttons, messages and the manual
# list the effects in this order.
_EFFECTS = {
    "curve": "Curve",
    "hose": "Hose",
    "spring": "Spring",
    "flip": "Flip",
    "explode": "Explode",
    "shatter": "Shatter",
    "follow": "Follow",
    "deal": "Deal",
    "animate": "Animate",
    "split_text": "SplitText",
    "burst": "Burst",
    "walk": "Walk",
}

KINDS: dict[str, AnyKind] = {}
"""Every kind of effect, by its name."""
PACKAGES: dict[str, str] = {}
"""The full name of each effect's package, by the name of its kind."""

for _folder, _class_name in _EFFECTS.items():
    _package = f"{__package__}.{_folder}"
    _kind = getattr(import_module(f"{_package}.kind"), _class_name)()
    KINDS[_kind.name] = _kind
    PACKAGES[_kind.name] = _package
