"""Goes as soon as the backend stops naming it."""

from reporting.backends.executorch.loader import ProgramLoader

VulkanLoader = ProgramLoader
