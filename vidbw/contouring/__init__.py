"""Contours by analogy."""
