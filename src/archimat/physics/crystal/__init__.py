"""Two-dimensional phononic and sonic crystals, by Bloch finite elements."""

from archimat.physics.crystal.solver import SOLVER

__all__ = ["SOLVER"]
