"""Hierarchies that the agent finds."""

from structrl.registry.entries import Family

FAMILY = Family()
