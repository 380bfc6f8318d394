# Our fastest CPU exports beside ONNX Runtime and the reference. It needs the extra `onnx`.
# The last variant calibrates on the bundled sample unless you name some minutes of speech: -p calibration=FOLDER
title: Parakeet on ExecuTorch and ONNX Runtime
contest: true
repeats: 9
processes: 3
variants:
  - torch-fp32
  - onnx-fp32
  - onnx-int8
  - xnnpack-8da8w
  - xnnpack-8da4w
  - xnnpack-8da4w-g0-calibrated-400mb
