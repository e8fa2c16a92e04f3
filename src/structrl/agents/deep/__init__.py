"""Agents built on neural networks (the `deep` extra)."""
