from copy import copy


def fork(proof):
    """A copy for trying steps out. What it accepts does not count in the original."""
    trial = copy(proof)
    trial._accepted = set(proof._accepted)
    trial._verdicts = {key: dict(verdicts) for key, verdicts in proof._verdicts.items()}
    return trial
