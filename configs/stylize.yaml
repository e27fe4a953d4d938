# yaml-language-server: $schema=jobs.schema.json
# Keys are the flags' names with underscores. Paths are relative to this file.
defaults:
  stylize:
    preset: ink

jobs:
  # Every photograph, as a picture and as curves.
  - stylize: ../samples/*.jpg
    output: ["../out/batch/{stem}.png", "../out/batch/{stem}.svg"]

  # A job's own settings win over the defaults.
  - stylize: ../samples/astronaut.jpg
    preset: stencil
    bridges: true
    width: 120mm
    output: ../out/batch/stencil.dxf

  - stylize: ../samples/pets.mp4
    start: 1s
    end: 0:02
    ink_colour: "#203040"
    output: ../out/batch/pets-ink.mp4
