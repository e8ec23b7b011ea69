"""The searches that some questions need, beyond trying the rules that their class names."""
