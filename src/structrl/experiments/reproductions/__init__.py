"""One file per published experiment: its claims, and how each is measured."""
