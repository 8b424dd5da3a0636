"""The steps a study file can ask for, each a table such as `[fit]`, or several `[[fit]]`.

The module of a step offers `SETTINGS`, the schema of its table, and
`run(study, settings)`, which returns the report's sections.
"""

STEPS = ("solve", "curves", "dominance", "fit", "explain", "design", "probability")
