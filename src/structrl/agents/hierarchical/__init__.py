"""Agents that act through options and tasks."""
