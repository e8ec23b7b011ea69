"""The cases of `refusal_cases` that need a log."""

from tndpq.files import bundled

TABLES = {"log.jsonl": (bundled("examples") / "probe" / "biased.jsonl").read_text()}

LOG = 'log "log.jsonl"\nprotected sex\ntarget answer\n'
TWINS = "between twins rms 0.15"

CASES = [
    ("NoLog", f"protected sex\ntarget loan\n1. fair sex within 0.05 {TWINS} by ⟨sorry¦bets⟩"),
    ("NotOnALog", f"{LOG}1. unfair sex beyond 0.05 {TWINS} by ⟨bets¦test⟩"),
    ("OtherQuestion", f"{LOG}1. unfair sex beyond ⟨0.05¦0.06⟩ {TWINS} by bets"),
    ("BetsNotWon", f"{LOG}1. ⟨unfair sex beyond¦fair sex within⟩ 0.05 {TWINS} by bets"),
]
