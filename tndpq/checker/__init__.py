"""Statements in, checked steps out: shared by proof files, the REPL and the audits."""
