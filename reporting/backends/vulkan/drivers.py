from reporting.backends.devices.vulkan.drivers import software_manifests as software_manifests  # TEMPORARY
