"""Vulkan devices, for every backend that computes on one."""
