"""The board of an access window: its iterations, and the tensors that they touch."""
