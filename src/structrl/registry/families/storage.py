"""Files of models, logs and agents."""

from structrl.registry.entries import Family

FAMILY = Family()
