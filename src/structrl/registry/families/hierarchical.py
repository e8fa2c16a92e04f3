"""Hierarchies that the user gives."""

from structrl.registry.entries import Family

FAMILY = Family()
