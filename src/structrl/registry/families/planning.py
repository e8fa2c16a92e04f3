"""Exact planning."""

from structrl.registry.entries import Family

FAMILY = Family(exports=("registry.planning:solve", "planning.solve:Solution"))
