"""A dense ReLU network in a plain model, and the bound on the gap between its twins."""
