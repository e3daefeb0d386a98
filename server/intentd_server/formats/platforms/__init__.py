"""One reader for each other platform's export."""
