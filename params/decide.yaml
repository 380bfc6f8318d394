# From nothing to a proven pick, among the exports worth shipping on this machine. See docs/decide.md.
# Name your own speech, with or without transcripts: -p audio=FOLDER. Otherwise it downloads 126 MB of LibriSpeech.
title: Which export of Parakeet to ship
audio: librispeech:dev-clean-2
limit_minutes: 60
decide_seconds: 1140
conditions: [noise:5, babble:10, babble:0, reverb, telephone, short, no-speech]
condition_clips: 12
contest: true
repeats: 9
processes: 3
sampling_seconds: 120
variants:
  - torch-fp32
  - xnnpack-8da4w-g0-calibrated-400mb  # the smallest
  - xnnpack-8da8w
  - xnnpack-fp32  # the fallback, if no quantized export can be proven
  - {backend: onnx, precision: int8, if_available: true}
  - {backend: cuda, precision: fp16, if_available: true}
  - {backend: vulkan, precision: fp16, if_available: true}
  - {backend: webgpu, precision: fp16, if_available: true}
