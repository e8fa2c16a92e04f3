"""The built-in problems and the Gymnasium bridge."""
