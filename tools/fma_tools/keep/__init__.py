"""Keep lists: their format, marking the ops that they name, and the protocol of a bisection."""

HUNT_VARIABLE = "FMA_BISECT_RUN"
"""In a hunt, this environment variable names the folder of the current run."""
