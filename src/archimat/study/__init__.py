"""Studies, and the only place that maps names to models."""
