"""The search for the widest gap between a network's twins. It works in floats, and only proposes."""
