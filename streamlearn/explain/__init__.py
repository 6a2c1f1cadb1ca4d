"""Questions to a learned model: why, what next, what changed, and what has gone wrong."""
