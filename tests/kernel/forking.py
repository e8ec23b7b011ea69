from copy import copy
from dataclasses import replace

from tndpq.kernel.consistency import Established


def fork(proof):
    """A copy for trying steps out. What it accepts does not count in the original."""
    trial = copy(proof)
    trial.theory = replace(proof.theory, source=proof.theory.source.for_proof())
    trial._accepted = set(proof._accepted)
    trial._paid = set(proof._paid)
    trial._established, trial._worlds = Established(trial.theory), {}
    for theorem in proof.remembered:
        if not theorem.supposed:
            trial._established.add(theorem)
    trial.remembered = list(proof.remembered)
    return trial
