"""Deep agents and their problems."""

from structrl.registry.entries import Family

FAMILY = Family()
