"""Making a table ready for a model: which column is which input, in what form, and which cells it knows."""
