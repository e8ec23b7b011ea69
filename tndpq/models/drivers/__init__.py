"""What drives a gap: the difference between two groups' mean scores, split among a model's inputs."""
