"""Agents that see states as bare labels."""
