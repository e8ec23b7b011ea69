"""What is held against a verdict on a table. A guard can only withhold a pass, never infer."""
