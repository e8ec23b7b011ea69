"""From bytes to records and values. It obeys the options, and guesses nothing."""
