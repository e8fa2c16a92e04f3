"""Readers and writers of models, logs and maps."""
