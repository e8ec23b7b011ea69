from copy import copy
from dataclasses import replace


def fork(proof):
    """A copy for trying steps out. What it accepts does not count in the original."""
    trial = copy(proof)
    trial.theory = replace(proof.theory, source=proof.theory.source.for_proof())
    trial._accepted = set(proof._accepted)
    trial._paid = set(proof._paid)
    trial._verdicts = {key: dict(verdicts) for key, verdicts in proof._verdicts.items()}
    trial._causal, trial._worlds = dict(proof._causal), {}
    return trial
