"""The search for the widest gap between twins, over every input of a plain model."""
