"""Gamepad and keyboard control of the A1."""
