# The most faithful export under 450 MB, beside plain 4 bits. It calibrates on the bundled sample unless you name
# some minutes of speech, with no labels: -p calibration=FOLDER
title: Parakeet under 450 MB
contest: true
repeats: 9
processes: 3
variants:
  - torch-fp32
  - xnnpack-8da4w
  - xnnpack-8da4w-calibrated-450mb
