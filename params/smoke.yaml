# Does the whole pipeline work here? The tiny model's transcripts are nonsense, and its timings say nothing of Parakeet.
title: Smoke test
model: tiny
repeats: 4
processes: 2
variants:
  - torch-fp32
  - xnnpack-fp32
  - xnnpack-8da4w
