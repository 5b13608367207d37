"""Optimal control that builds the motion library."""
