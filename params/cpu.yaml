# XNNPACK in each precision, beside the reference.
title: Parakeet on the CPU
contest: true
repeats: 9
processes: 3
variants:
  - torch-fp32
  - xnnpack-fp32
  - xnnpack-fp16
  - xnnpack-8da4w
