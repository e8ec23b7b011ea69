"""A bundle: one zip file with a page, its certificates and all that they need."""
