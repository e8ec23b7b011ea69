"""The results that say which criteria cannot hold together, each with its hypotheses."""

from dataclasses import dataclass, replace

_BOOK = "Barocas, Hardt and Narayanan (2023)"
_PAPER = "Kleinberg, Mullainathan and Raghavan (2017)"
OF_A_SCORE = "calibration_balance"


@dataclass(frozen=True)
class Assumption:
    name: str
    statement: str
    met: bool | None


@dataclass(frozen=True)
class Impossibility:
    name: str
    conclusion: str
    source: str
    applies: bool | None
    hypotheses: tuple[Assumption, ...]
    proof: str | None = None
    """The file that proves it for every distribution."""


def impossibilities(
    *, differ: bool | None, informative: bool | None, fpr_inside: bool | None, imperfect: bool | None = None
) -> list[Impossibility]:
    """Return each result, and whether it applies. A hypothesis that is `None` may hold or not."""
    bases = Assumption("base_rates_differ", "the base rates differ", differ)
    informs = Assumption("informative", "the flag says something about the outcome", informative)
    inside = Assumption("fpr_inside", "each group's FPR is strictly between 0 and 1", fpr_inside)
    errs = Assumption("imperfect", "no cutoff of the score predicts the outcome perfectly", imperfect)

    def result(name: str, conclusion: str, source: str, *hypotheses: Assumption) -> Impossibility:
        met = {hypothesis.met for hypothesis in hypotheses}
        applies = False if False in met else None if None in met else True
        return Impossibility(name, conclusion, source, applies, hypotheses)

    def not_both(one: str, other: str, *more: Assumption) -> Impossibility:
        conclusion = f"{one.title()} and {other} cannot both hold exactly"
        theorem = result(f"{one}_{other}", conclusion, _BOOK, bases, *more)
        return replace(theorem, proof=f"proofs/{one}-or-{other}.tndpq")

    unbalanced = "A score cannot be exactly calibrated within groups and exactly balanced for both classes"
    return [
        not_both("independence", "sufficiency"),
        not_both("independence", "separation", informs),
        not_both("separation", "sufficiency", inside),
        result(OF_A_SCORE, unbalanced, _PAPER, bases, errs),
    ]
