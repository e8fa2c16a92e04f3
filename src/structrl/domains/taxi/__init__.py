"""The Taxi problem (Dietterich, 2000), with the rules of Diuk's thesis (2010)."""

from structrl.domains.taxi.world import ABOARD, FickleState, Taxi, TaxiState

__all__ = ["ABOARD", "FickleState", "Taxi", "TaxiState"]
