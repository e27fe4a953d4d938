# yaml-language-server: $schema=jobs.schema.json
defaults:
  track:
    line:
      road: [400, 100, 400, 500]

jobs:
  # Learn from one outlined frame, and keep what was learned.
  - track: ../samples/pets.mp4
    outlines: ../samples/pets-outline.png
    frame: 0
    end: 3s
    save_model: ../out/batch/camera.npz
    output: [../out/batch/pets-tracked.mp4, ../out/batch/pets-tracks.csv]

  # More footage by the same camera. This job waits for the model.
  - track: ../samples/pets.mp4
    model: ../out/batch/camera.npz
    start: 3s
    end: 6s
    events: ../out/batch/pets-crossings.csv
    output: ../out/batch/pets-paths.png
