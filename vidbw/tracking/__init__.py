"""Multi-object tracking for a fixed camera, learned from one outlined frame.

In the order of the work:

- `setup`: from a source and outlines to a tracker. `outline_check` checks the outlines first,
  `model` holds what is learned, and `hints` carries the user's ids back to their objects' entries.
- `finding`: makes outlines where the user drew none, in frames that `activity` picks.
- `tracker`: the loop. `parts` has the interfaces of its segmenter, detector and linker.
  `recorded` is a detector whose boxes come from a file.
- `segmentation`: background subtraction, the default segmenter.
- `detection`, `attention`: the built-in detector, and whether, when and where it looks.
- `identities`: data association, the default linker.
- `counting`, `summary`: events at lines and zones, and a row for each track.
- `overlay`, `paths`: pictures of the result.

`api` is `vidbw.track`, which does all of it on arrays.
"""
