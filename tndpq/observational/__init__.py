"""Observational criteria: rates by group, verdicts on them by the kernel, and how they conflict."""
