# Vulkan on a real GPU. Name your Vulkan runtime with `runtime`, or with PARAKEET_REPORT_VULKAN_PYTHON and its siblings.
title: Parakeet on a Vulkan GPU
device: hardware
contest: true
repeats: 15
variants:
  - torch-fp32
  - vulkan-fp32
  - vulkan-fp16
  - vulkan-8da4w
  - vulkan-8da4w-forcefp16
  - vulkan-8da4w-forcefp16-decoder-xnnpack
