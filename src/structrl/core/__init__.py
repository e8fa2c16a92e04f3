"""Domains, models, agents and the loop that joins them."""
