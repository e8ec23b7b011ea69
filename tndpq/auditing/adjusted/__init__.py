"""The adjusted test, as `verify` and `metrics` report it."""
