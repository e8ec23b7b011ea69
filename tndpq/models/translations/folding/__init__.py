"""Folds encoders, scalers and imputers into splits and terms on the raw inputs."""
