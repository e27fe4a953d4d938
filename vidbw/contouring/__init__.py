"""Contours by analogy: find outlines the way an example shows."""
