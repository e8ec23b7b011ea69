"""How much a test tries. `make fuzz` sets TNDPQ_SEEDS, and runs every file that imports this one."""

import os

THOROUGH = "TNDPQ_SEEDS" in os.environ


def effort(usual: int, thorough: int) -> int:
    """Return the number of cases, or the size of an input, for this run."""
    return thorough if THOROUGH else usual
