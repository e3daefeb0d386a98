"""The `intentd` command. Commands import heavy libraries only when they run, to start fast."""
