"""Open and save .blend files unattended, with a clear error for each way that can fail."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ..blender import compat
from ..blender.files import discard, replacing, require_writable
from ..core.errors import MotionError
from .wildcards import is_pattern

# The magic bytes that a .blend file starts with.
_PLAIN_MAGIC = b"BLENDER"
_ZSTANDARD_MAGIC = b"\x28\xb5\x2f\xfd"
_GZIP_MAGIC = b"\x1f\x8b"
_COMPRESSED_MAGICS = (_ZSTANDARD_MAGIC, _GZIP_MAGIC)


class OpenFile(NamedTuple):
    path: Path
    revision: tuple[int, int]
    """The file's modification time and size when it was opened."""


def open_file(path: Path, *, runs_scripts: bool) -> OpenFile:
    if is_pattern(path):
        raise MotionError("No file matches it. Check the folder and the spelling.")
    if not _header(path).startswith((_PLAIN_MAGIC, *_COMPRESSED_MAGICS)):
        raise MotionError("It is empty, or not a .blend file.")
    file = OpenFile(path, _revision(path))
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path.resolve()), use_scripts=runs_scripts)
    except RuntimeError as error:
        raise MotionError(f"It is truncated or damaged. Blender says: {_reason(error)}") from None
    # Linked data would be blank, and a bake from it wrong.
    if missing := [library.filepath for library in bpy.data.libraries if library.is_missing]:
        raise MotionError(f"Its library {', '.join(missing)} is missing.")
    return file


def require_savable(path: Path) -> None:
    require_writable(path)
    if compat.is_from_a_later_blender():
        raise MotionError("A later Blender saved it, and this one would lose data. Use that one.")


def save_file(file: OpenFile) -> None:
    """The new file takes the place of the old only once it has been read back."""
    is_compressed = _header(file.path).startswith(_COMPRESSED_MAGICS)
    libraries: Any = bpy.data.libraries
    libraries_before = set(libraries)
    with replacing(file.path) as scratch:
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(scratch), copy=True, compress=is_compressed)
            with libraries.load(str(scratch)) as (saved, _):
                is_whole = len(saved.scenes) == sum(not s.library for s in bpy.data.scenes)
        except (RuntimeError, OSError) as error:
            raise MotionError(f"Saving failed, and it is unchanged: {_reason(error)}") from None
        finally:
            bpy.data.batch_remove(set(libraries) - libraries_before)
            # Blender writes to "name@" first, and can leave that file behind on a failure.
            discard(scratch.with_name(f"{scratch.name}@"))
        if not is_whole:
            raise MotionError("Saving failed, and it is unchanged.")
        # Blender does not lock a file, so someone may have it open and have saved it meanwhile.
        if _revision(file.path) != file.revision:
            raise MotionError("Another program saved it during the bake. Bake it again.")


def _revision(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size


def _header(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(len(_PLAIN_MAGIC))
    except OSError as error:
        raise MotionError(f"It cannot be read: {error.strerror}.") from None


def _reason(error: Exception) -> str:
    return " ".join(str(error).removeprefix("Error: ").split())
