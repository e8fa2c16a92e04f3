"""A person, or a saved agent, plays in the terminal."""
