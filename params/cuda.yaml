# ExecuTorch's CUDA backend beside eager PyTorch. It needs an NVIDIA GPU, nvcc and g++.
title: Parakeet on CUDA
contest: true
repeats: 15
variants:
  - torch-fp32-cuda
  - torch-fp16-cuda
  - cuda-fp32
  - cuda-fp16
  - cuda-4w
