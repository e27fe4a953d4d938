version: 1
defaults:
  stylize: {preset: noir, resolution: 64}
jobs:
  - stylize: photo.png
    output: ["out/{stem}.png", "out/{stem}.svg"]
    ink_colour: "#203040"
    scribbles: scribbles.png
    width: 40mm
    min_feature: 1mm
  - stylize: "*.mp4"
    output: out/frames/
    start: 1
    end: 0.3s
  - contours: photo.png
    output: out/learned.png
    example: [photo.png, drawing.png]
    save_model: out/learned.npz
    soft: true
  - contours: photo.png
    output: out/reference.png
    example: [photo.png, drawing.png]
    method: patches
    patch_size: 3
    save_model: out/reference.npz
    soft: true
  - contours: photo.png
    output: out/patterns.png
    method: patches
    levels: [5, 9]
    save_model: out/patterns.npz
    soft: true
  - track: clip.mp4
    output: out/tracks.csv
    outlines: outline.png
    frame: 0
    ignore: [0, 0, 30, 8]
    line: {gate: [80, 0, 80, 120]}
    zone: {east: [[110, 0], [160, 120]]}
    events: out/events.csv
    save_model: out/track.npz
