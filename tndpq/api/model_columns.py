"""The flags by which `metrics` and `compare` take a model's decisions in place of a table's columns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from tndpq.api.proofs import require_models
from tndpq.auditing.flags import NAMES, SOURCE, Flag
from tndpq.auditing.request import Trust
from tndpq.errors import TndpqError
from tndpq.kernel.context import Names
from tndpq.observational.compare.request import CompareRequest
from tndpq.observational.study.request import MetricsRequest
from tndpq.table_spec import TableSpec


@dataclass(frozen=True, kw_only=True)
class OneModel:
    model: Annotated[
        Any,
        Flag(
            SOURCE,
            "FILE",
            "Its decisions are --target, and its probabilities --score.",
            "A model in place of a column",
            common=True,
        ),
    ] = None
    inputs: Annotated[Names | None, Flag(NAMES, "X,Y", "A model's columns, if it does not name them.")] = None
    trust: Trust = ()

    def __post_init__(self) -> None:
        if self.model is None and (self.inputs is not None or self.trust):
            raise TndpqError(
                "usage", "--inputs and --trust describe a model", "add --model, or leave them out"
            )

    def decide(
        self,
        data: Any,
        models: Mapping[str, Any],
        spec: TableSpec,
        request: MetricsRequest | CompareRequest,
        scores: Mapping[str, str] | None = None,
    ) -> tuple[Any, list[str]]:
        """Return the table with a column for each of `models`, and remarks for its certificate."""
        require_models()
        from tndpq.models.decisions import with_decisions
        from tndpq.models.preparation.classes import ClassUse

        decided = with_decisions(
            data,
            models,
            spec,
            scores=scores,
            inputs=self.inputs,
            trust=self.trust,
            protected=request.protected,
            use=ClassUse.of(request.outcome, request.favourable),
        )
        return decided.table, decided.remarks


_SOURCES = replace(SOURCE, repeats="listed")


@dataclass(frozen=True, kw_only=True)
class TwoModels(OneModel):
    model: Annotated[
        Any,
        Flag(
            _SOURCES,
            "FILE",
            "Give it twice: the old model, and then the new.",
            "Models in place of columns",
            common=True,
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.model is not None and not (isinstance(self.model, list | tuple) and len(self.model) == 2):
            raise TndpqError(
                "usage", "compare takes two models", "give --model twice: the old, and then the new"
            )
        super().__post_init__()
