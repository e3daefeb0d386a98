"""Values with no I/O: a bot, an edit, a key, limits and errors."""
