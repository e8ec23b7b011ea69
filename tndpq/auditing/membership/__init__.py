"""Audits of groups that are known only by probability."""
