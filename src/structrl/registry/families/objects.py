"""Agents that use objects, and their problems."""

from structrl.registry.entries import Family

FAMILY = Family()
