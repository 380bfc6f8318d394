"""Which weights get how many bits, and how they are rounded. Exports and simulations share all of it."""

AUDIO_FILE = "audio.safetensors"
