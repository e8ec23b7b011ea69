"""`tndpq remedy`: a path of repaired classifiers, the proof of one of them, and its cost."""
