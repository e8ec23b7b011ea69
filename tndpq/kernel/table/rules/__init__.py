"""The rules that count a table."""
