"""The requirements as claims about a column that is true where the decision is favourable."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from tndpq.errors import TndpqError
from tndpq.kernel.judgments import ByRatio, Fairness
from tndpq.observational.study.opening import Study
from tndpq.observational.study.sides import TRUE
from tndpq.observational.verdicts.criteria import whole_criteria
from tndpq.prover.decider import claims_in
from tndpq.repairs.comparisons import Claim
from tndpq.repairs.request import OF_DECISIONS
from tndpq.requirements.requirement import IMPACT_RATIO, Requirement


def criteria_claims(study: Study) -> dict[str, Claim]:
    """Return each criterion that the study can ask, of all the protected variables together."""
    request, claims = study.request, dict[str, Claim]()
    protected, given = tuple(sorted(request.protected)), tuple(sorted(request.given))
    if request.favourable is not None:
        claims[IMPACT_RATIO] = ByRatio(True, protected, given, favourable=TRUE)
    for criterion in whole_criteria(study):
        if criterion.name in OF_DECISIONS and len(criterion.protected) == len(protected):
            asked = criterion.question
            claims.setdefault(
                criterion.name, Fairness(True, protected, tuple(sorted(asked.given)), among=asked.among)
            )
    return claims


def required_claims(study: Study, requirements: Sequence[Requirement]) -> dict[Claim, str]:
    """Return each claim with its requirement's name. With `by`, each is also claimed in every slice."""
    known, claims = criteria_claims(study), dict[Claim, str]()
    for required in (own for own in requirements if own.name in OF_DECISIONS):
        if (claim := known.get(required.name)) is None:
            key = "favourable" if required.name == IMPACT_RATIO else "outcome"
            raise TndpqError("usage", f"`{required.name}` needs `{key}`", "add that above the line [require]")
        if required.ratio is not None:
            claim = replace(cast(ByRatio, claim), ratio=required.ratio)
        elif required.tolerance or study.table.spec.exact:
            claim = replace(claim, tolerance=required.tolerance or claim.tolerance)
        else:
            message = f"no sample can prove that `{required.name}` holds exactly"
            raise TndpqError("usage", message, "allow a gap, such as 0.05")
        claims[claim] = required.name
        if by := study.request.by:
            claims[replace(claim, given=tuple(sorted((*claim.given, by))))] = required.name
    return claims


def audit_tests(study: Study, claims: Sequence[Claim]) -> int:
    """Return how many tests `audit` shares α among, so that what is proved here is not undecided there."""
    by, table = study.request.by, study.table
    whole = sum(claims_in(claim, table) for claim in claims if by not in claim.given)
    return whole * len(study.subsets) * (1 + (len(table.count([by])) if by else 0))
