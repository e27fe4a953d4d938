"""Files in and out: video, stills and frame folders, annotations, tracks and curves."""
