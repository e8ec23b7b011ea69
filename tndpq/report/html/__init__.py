"""A document as one HTML page, with no script and no request."""
