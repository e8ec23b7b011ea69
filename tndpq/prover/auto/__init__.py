"""`by auto` in a proof: replaying what the search finds, and saying why it found nothing."""
