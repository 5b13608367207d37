"""Scoring policy files on fixed trials. docs/evaluation.md gives the methods."""
