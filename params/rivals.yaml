# Our fastest CPU exports beside ONNX Runtime, ggml and the reference. From a clone, the tool installs both.
# The last variant calibrates on the bundled sample unless you name some minutes of speech: -p calibration=FOLDER
title: Parakeet on ExecuTorch, ONNX Runtime and ggml
contest: true
repeats: 9
processes: 3
variants:
  - torch-fp32
  - onnx-fp32
  - onnx-int8
  - ggml-fp16
  - ggml-q8
  - xnnpack-8da8w
  - xnnpack-8da4w
  - xnnpack-8da4w-g0-calibrated-400mb
