"""Mould and Grant's black-and-white styles, with temporal coherence. Start at `stylizer.draw`."""
