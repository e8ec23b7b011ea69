"""An organisation's requirements, and the audit that holds a classifier to all of them at one α."""

from tndpq.requirements.requirement import Requirement

__all__ = ["Requirement"]
