"""The textures that a Vulkan delegate asks for."""

from executorch.backends.vulkan.serialization.vulkan_graph_schema import VkMemoryLayout, VkStorageType
from executorch.backends.vulkan.serialization.vulkan_graph_serialize import extract_vk_flatbuffer
from executorch.backends.vulkan.utils import required_image_extents
from flatbuffers.number_types import Uint8Flags, Uint32Flags

from reporting.backends.executorch.flatbuffer import field, graph_values

# GraphTypes.VkTensor, and the places of its fields.
_TENSOR, _DIMS, _STORAGE, _LAYOUT = 5, 1, 4, 5


def largest_texture(delegate: bytes) -> int:
    """The longest side, in texels. Weights have no storage of their own here: the runtime fits them to the device."""
    sides = [0]
    for tensor in graph_values(extract_vk_flatbuffer(delegate), _TENSOR):
        if tensor.GetSlot(field(_STORAGE), VkStorageType.DEFAULT_STORAGE, Uint8Flags) == VkStorageType.TEXTURE_3D:
            layout = VkMemoryLayout(tensor.GetSlot(field(_LAYOUT), VkMemoryLayout.DEFAULT_LAYOUT, Uint8Flags))
            dims = tensor.Offset(field(_DIMS))
            sides += required_image_extents(tensor.GetVectorAsNumpy(Uint32Flags, dims).tolist() if dims else [], layout)
    return max(sides)
