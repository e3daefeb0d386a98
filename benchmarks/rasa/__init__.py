"""Real Rasa beside intentd: as a peer, and as a dialogue engine that calls us."""
