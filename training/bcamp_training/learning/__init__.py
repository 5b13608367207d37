"""The learner. It knows nothing of the A1: see `interface`."""
