"""Tracks, written as they come: memory stays flat however long the footage is."""
