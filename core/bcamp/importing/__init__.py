"""Wrapping an actor from legged_gym, Isaac Lab or their kin into a policy file."""
