# The most faithful export under 450 MB, beside plain 4 bits. Name some minutes of speech to calibrate on, with no
# labels: -p calibration=FOLDER. Otherwise it takes the bundled sample, or half of it if the sample is also scored.
title: Parakeet under 450 MB
contest: true
repeats: 9
processes: 3
variants:
  - torch-fp32
  - xnnpack-8da4w
  - xnnpack-8da4w-calibrated-450mb
