"""Write the text of the Help buttons from the manual. A test checks that it is current."""

from __future__ import annotations

import json
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
MODULE = ROOT / "motion_addon" / "ui" / "help" / "pages.py"

_HEAD = '''\
"""The text of the Help buttons. `python3 scripts/dev.py manual` writes it from the manual."""

# ruff: noqa: E501, RUF001, RUF100
# fmt: off

from typing import NamedTuple


class Page(NamedTuple):
    about: list[str]
    task: str
    steps: list[str]
    tips: list[str]


PAGES = {
'''
_EFFECT_ROW = re.compile(r"^\| ([\w ]+) \| (.+?) \| \[.+?\]\((\w+\.md)", re.MULTILINE)
_STEP = re.compile(r"^\d+\. ", re.MULTILINE)


def source() -> str:
    lines = []
    for label, summary, file in _EFFECT_ROW.findall(_read("effects.md")):
        opening, *rest = _read(file).split("\n## ")
        sections = {title: body for title, _, body in (text.partition("\n") for text in rest)}
        task = next(title for title, body in sections.items() if _STEP.search(body))
        # Where effects share a page, each has a section under its own name.
        about = [summary, *_paragraphs(sections[label])[:1]] if label in sections else []
        steps = next(block for block in _blocks(sections[task]) if _STEP.match(block))
        lines += [
            f"    {_literal(label)}: Page(",
            *_list("about", about or _paragraphs(opening)),
            f"        task={_literal(task)},",
            *_list("steps", _STEP.split(steps)[1:]),
            *_list("tips", _paragraphs(sections[task])),
            "    ),",
        ]
    return _HEAD + "\n".join([*lines, "}", ""])


def _read(file: str) -> str:
    return (DOCS / file).read_text("utf-8")


def _blocks(markdown: str) -> list[str]:
    return [block.strip() for block in markdown.split("\n\n") if block.strip()]


def _paragraphs(markdown: str) -> list[str]:
    """The running text. A table becomes a line for each row, if it has just two columns."""
    found = []
    for block in _blocks(markdown):
        if block.startswith("|"):
            rows = [row.strip("| ").split(" | ") for row in block.splitlines()[2:]]
            found += [": ".join(row) for row in rows if len(row) == 2]
        elif not (block.startswith(("#", "![", "```")) or _STEP.match(block)):
            found.append(block)
    return found


def _list(name: str, texts: list[str]) -> list[str]:
    return [
        f"        {name}=[",
        *(f"            {_literal(text)}," for text in texts),
        "        ],",
    ]


def _literal(markdown: str) -> str:
    plain = re.sub(r"[*`]", "", re.sub(r"\[(.+?)\]\(.+?\)", r"\1", " ".join(markdown.split())))
    return json.dumps(plain, ensure_ascii=False)


if __name__ == "__main__":
    MODULE.write_text(source(), encoding="utf-8")
