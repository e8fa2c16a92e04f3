"""Pitfall, and playing."""

from structrl.registry.entries import Family

FAMILY = Family()
