"""One file per algorithm. No agent imports a domain."""
