# yaml-language-server: $schema=jobs.schema.json
jobs:
  - contours: ../samples/*.jpg
    output: ["../out/batch/{stem}-lines.png", "../out/batch/{stem}-lines.svg"]

  - contours: ../samples/pets.mp4
    end: 3
    soft: true
    output: ../out/batch/pets-edges/
