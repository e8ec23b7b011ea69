"""The language server: it carries the questions of `editor/` and their answers."""
