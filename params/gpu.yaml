# fp32, fp16 and 4-bit on each GPU backend that this machine can run. The tool sets CUDA up itself.
# Vulkan needs your own runtime: name it with PARAKEET_REPORT_VULKAN_PYTHON or its siblings.
title: Parakeet on the GPU
device: hardware
repeats: 15
contest: true
variants:
  - torch-fp32
  - {backend: cuda, precision: [fp32, fp16, 4w], if_available: true}
  - {backend: vulkan, precision: [fp32, fp16, 8da4w], if_available: true}
