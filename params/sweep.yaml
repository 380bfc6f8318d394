# Group size, quantization scheme and quantized parts: the frontier of speed, size and WER.
# The sample has too few words to tell close variants apart: add -p audio=librispeech:test-clean -p limit=100.
title: Quantization sweep
contest: true
repeats: 9
processes: 3
accuracy:
  budget: 0.005
variants:
  - torch-fp32
  - backend: xnnpack
    precision: [8da4w, 8da8w]
    group_size: [32, 128]
    quantize: [all, upstream]
