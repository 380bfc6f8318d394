"""The graph as Vulkan wants it."""

from reporting.export.modules import Modules
from reporting.parakeet.conformer import Layout


class VulkanModules(Modules):
    @property
    def layout(self) -> Layout:
        return Layout(wide=self.recipe.is_tuned, split=self.recipe.split, gather=self.recipe.is_tuned, pad=True)
