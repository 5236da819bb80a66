"""Everything that turns users' files and pastes into cases, tensors and models."""
