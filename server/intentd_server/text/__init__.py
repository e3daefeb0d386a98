"""Working on raw text, before any encoder."""
