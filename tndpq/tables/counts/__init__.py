"""From grouped cells and a recipe to weighted counts."""
