"""Why the kernel refuses a bound on a network."""

from tndpq.kernel.refusal import Refusal


class NoRange(Refusal, code="no-evidence"):
    message = "a bound on a network needs both ends of `{variable}`"
    help = "give them, as in `where {variable} >= 0 and {variable} <= 100`"
    variable: str


class NetworkTooLarge(Refusal, code="limit"):
    message = "a proof about this network would pass the limit on its work"
    help = "fit a smaller network, or ask for a wider tolerance"
