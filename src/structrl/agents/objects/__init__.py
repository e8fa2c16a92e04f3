"""Agents that see states as objects and relations."""
