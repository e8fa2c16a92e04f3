"""Agents that see states as variables."""
