"""`tndpq repl`: the proof language, one statement at a time."""
