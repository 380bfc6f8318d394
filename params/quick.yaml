# A first report from real weights: the reference and one export.
title: Parakeet on XNNPACK
contest: true
repeats: 6
processes: 2
variants:
  - torch-fp32
  - xnnpack-8da4w
