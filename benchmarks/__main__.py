from __future__ import annotations

import argparse
import os

import bpy

import motion_addon
from motion_addon.blender.process import run_and_exit

from . import (
    clips,
    contacts,
    deals,
    explosions,
    handles,
    idle,
    memory,
    retuning,
    ropes,
    shatter,
    springs,
    tuning,
    walks,
    waves,
)
from .measure import ROUNDS

SUITES = {
    "springs": springs.ratios,
    "contacts": contacts.ratios,
    "retuning": retuning.ratios,
    "ropes": ropes.ratios,
    "explosions": explosions.ratios,
    "shatter": shatter.ratios,
    "deals": deals.ratios,
    "waves": waves.ratios,
    "walks": walks.ratios,
    "clips": clips.ratios,
    "tuning": tuning.ratios,
    "idle": idle.ratios,
    "handles": handles.ratios,
    "memory": memory.ratios,
}


def measure(suites: list[str]) -> None:
    motion_addon.register()
    print(f"Blender {bpy.app.version_string}, {os.cpu_count()} cores, medians of {ROUNDS} rounds")
    for name in suites:
        for ratio in SUITES[name]():
            print(ratio, flush=True)


parser = argparse.ArgumentParser(prog="dev.py bench")
parser.add_argument("suite", nargs="?", choices=SUITES, help="all of them if left out")
wanted = parser.parse_args().suite
run_and_exit(lambda: measure([wanted] if wanted else list(SUITES)))
