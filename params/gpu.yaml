# fp32, fp16 and 4-bit on each GPU runtime that this machine can run. The tool installs WebGPU, ggml and CUDA itself.
# ExecuTorch's Vulkan needs your own runtime: name it with PARAKEET_REPORT_VULKAN_PYTHON or its siblings.
title: Parakeet on the GPU
device: hardware
repeats: 15
contest: true
variants:
  - torch-fp32
  - {backend: cuda, precision: [fp32, fp16, 4w], if_available: true}
  - {backend: vulkan, precision: [fp32, fp16, 8da4w], if_available: true}
  - {backend: webgpu, precision: [fp32, fp16, 4w], if_available: true}
  - {backend: ggml, precision: [fp16, q4], ggml_device: vulkan, if_available: true}
