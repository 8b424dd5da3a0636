"""Sweeps: the run store, worker processes, clusters and users' own programs."""
