"""Labels to Bezier curves, and labels to stencils."""
