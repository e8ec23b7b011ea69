"""From a file or an object to a model that can be asked."""
