"""A table of counts as a source, with the rules and guards that only it needs. Loaded on use."""
