"""The parts of the exact solver. docs/solving.md says how they fit together."""
