"""Mould and Grant's black-and-white styles, kept steady over time."""
