"""Run the jobs of a YAML file. Only the workers import NumPy, numba or OpenCV."""
