"""Audits a live, random classifier: asks it about twins, logs its answers, and stops when the bets decide."""
