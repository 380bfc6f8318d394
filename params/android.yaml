# The three variants of upstream's published table, on the attached phone.
# Name upstream's Android binaries with runtime.runner and runtime.helper, or with
# PARAKEET_REPORT_RUNNER and PARAKEET_REPORT_HELPER.
title: Parakeet on Android
device: hardware
contest: true
repeats: 6
runtime:
  adb: any
variants:
  - xnnpack-8da4w-upstream
  # Many phones allow no larger textures.
  - {name: vulkan-8da4w-upstream, partitioner: {texture_limits: [2048, 2048, 2048]}}
  - {name: vulkan-8da4w-forcefp16-upstream, partitioner: {texture_limits: [2048, 2048, 2048]}}
