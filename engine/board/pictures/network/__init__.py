"""Pictures of a whole model: receptive fields, tiles, and a layer beside its port."""
