"""Files to bots and back."""
