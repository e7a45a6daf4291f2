"""Expand wildcards in file arguments, which the shells of Windows pass on as they are."""

from __future__ import annotations

import glob
import os
from collections.abc import Sequence
from pathlib import Path

from ..core.animation.stagger import natural_key


def expanded(arguments: Sequence[Path]) -> list[Path]:
    """The files, with each pattern's matches in name order.

    A pattern adds no file that is listed already. One that matches nothing stays in the list, to
    be reported like any missing file.
    """
    files = []
    listed = {os.path.realpath(argument) for argument in arguments}
    for argument in arguments:
        matches = _matches(argument) if is_pattern(argument) else []
        if not matches:
            files.append(argument)
        for match in matches:
            if (real := os.path.realpath(match)) not in listed:
                listed.add(real)
                files.append(match)
    return files


def is_pattern(path: Path) -> bool:
    """The name of a file or folder that exists is never a pattern, whatever it holds."""
    _, rest = _split_at_existing(path)
    return glob.escape(rest) != rest


def _matches(pattern: Path) -> list[Path]:
    folder, rest = _split_at_existing(pattern)
    # On Windows brackets are ordinary characters, as in "take [2]*.blend", so that comes first.
    for spelling in (rest.replace("[", "[[]"), rest):
        # Unlike `Path.glob`, this skips hidden files, such as the "._shot.blend" of macOS.
        names = glob.glob(spelling, root_dir=folder, recursive=True)  # noqa: PTH207
        files = [folder / name for name in names if not os.path.isdir(folder / name)]  # noqa: PTH112
        if files:
            return sorted(files, key=lambda file: (natural_key(file.as_posix().casefold()), file))
    return []


def _split_at_existing(path: Path) -> tuple[Path, str]:
    """The longest start of the path that exists, and the rest."""
    start = next(filter(os.path.lexists, (path, *path.parents)), path)
    return start, str(path.relative_to(start))
