# Vulkan on lavapipe or SwiftShader. It checks transcripts; a call is so slow there that one short clip has to do.
title: Parakeet on software Vulkan
device: software
limit: 1
seed: 1  # chooses a clip of 3.3 s
repeats: 2
processes: 1
warmup: 0
timeout: 1800
variants:
  - torch-fp32
  - vulkan-fp32
  - vulkan-fp16
  - vulkan-8da4w
