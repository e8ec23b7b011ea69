"""Phrases that the reports of `verify` and `metrics` share, in text and in HTML."""

from collections.abc import Mapping, Sequence


def group(values: Mapping[str, str]) -> str:
    """`sex f, race b`."""
    return ", ".join(f"{name} {value}" for name, value in values.items())


def crossed(protected: Sequence[str]) -> str:
    return " × ".join(protected)
