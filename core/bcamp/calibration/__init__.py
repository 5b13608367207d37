"""Fitting a robot file to a recording. docs/calibration.md gives the method."""
