"""Finding options in a table of moves: the true one, or one counted from experience."""
