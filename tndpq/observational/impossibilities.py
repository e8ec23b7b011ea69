"""The results that say which criteria cannot hold together, each with its hypotheses."""

from dataclasses import dataclass
from typing import Any

HYPOTHESES = {
    "base_rates_differ": "the base rates differ",
    "informative": "the flag says something about the outcome",
    "fpr_inside": "each group's FPR is strictly between 0 and 1",
    "imperfect": "no cutoff of the score predicts the outcome perfectly",
}


@dataclass(frozen=True)
class Impossibility:
    name: str
    conclusion: str
    hypotheses: tuple[str, ...]
    source: str


_BOOK = "Barocas, Hardt and Narayanan (2023)"
IMPOSSIBILITIES = (
    Impossibility(
        "independence_sufficiency",
        "Independence and sufficiency cannot both hold",
        ("base_rates_differ",),
        _BOOK,
    ),
    Impossibility(
        "independence_separation",
        "Independence and separation cannot both hold",
        ("base_rates_differ", "informative"),
        _BOOK,
    ),
    Impossibility(
        "separation_sufficiency",
        "Separation and sufficiency cannot both hold",
        ("base_rates_differ", "fpr_inside"),
        _BOOK,
    ),
    Impossibility(
        "calibration_balance",
        "A score cannot be calibrated within groups and balanced for both classes",
        ("base_rates_differ", "imperfect"),
        "Kleinberg, Mullainathan and Raghavan (2017)",
    ),
)


def applied(result: Impossibility, met: dict[str, bool]) -> dict[str, Any]:
    """A result with its hypotheses. One that `met` does not mention is open, and `None`."""
    checks = [met.get(name) for name in result.hypotheses]
    return {
        "name": result.name,
        "conclusion": result.conclusion,
        "source": result.source,
        "applies": False if False in checks else None if None in checks else True,
        "hypotheses": [
            {"name": name, "statement": HYPOTHESES[name], "met": met.get(name)} for name in result.hypotheses
        ],
    }
