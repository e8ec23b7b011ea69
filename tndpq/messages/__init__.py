"""The wording of refusals, evidence and explanations."""
