"""Proposes the options that were not given. A pinned certificate loads nothing from here."""
