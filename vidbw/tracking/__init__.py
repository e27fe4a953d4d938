"""Outline and follow everyone who moves in front of a fixed camera."""
