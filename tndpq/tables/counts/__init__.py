"""From grouped cells and a spec to weighted counts."""
