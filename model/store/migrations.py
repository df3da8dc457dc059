"""Bring the description in an older model file up to date."""

from collections.abc import Callable
from typing import Any

from warpword.model.decoding.calibration import GRAMMAR_COSTS

Stored = dict[str, Any]


def _from_format_1(stored: Stored) -> Stored:
    inventory = dict(stored["inventory"])
    inventory["outputs"] = inventory.pop("digits")
    # The filler, where there was one, began with CMUdict's phones.
    inventory["language"] = "en" if {"AA", "ZH"} <= set(inventory["sounds"]) else ""
    front_end = {"past_hops": 100, "future_hops": 70, "range_db": 50}
    calibration = stored["calibration"] | {"faint_db": 0}
    filler, mixed = calibration.pop("filler_cost"), calibration.pop("mixed_cost")
    energies = {"other_speech": filler, "mixed": mixed}
    calibration["costs"] = GRAMMAR_COSTS | {
        trait: energy / calibration["temperature"] for trait, energy in energies.items()
    }
    beam = 7 - min(0, filler, mixed) / calibration["temperature"]
    calibration |= {"beam": beam, "constrained_beam": beam}
    return stored | {
        "calibration": calibration,
        "sample_rate": 8000,
        "architecture": stored["architecture"] | {"front_end": front_end},
        "inventory": inventory,
        "provenance": {},
    }


MIGRATIONS: tuple[Callable[[Stored], Stored], ...] = (_from_format_1,)
FORMAT_VERSION = len(MIGRATIONS) + 1


def migrated(stored: Stored) -> Stored:
    """The contents of a `model.json` of any format up to today's, in today's."""
    for migration in MIGRATIONS[stored["format_version"] - 1 :]:
        stored = migration(stored)
    return stored | {"format_version": FORMAT_VERSION}
