"""Exact solvers and optimistic planners."""
