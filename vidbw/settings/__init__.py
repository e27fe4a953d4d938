"""Every setting, declared once. Nothing here imports NumPy, numba or OpenCV."""
