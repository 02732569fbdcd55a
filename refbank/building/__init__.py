"""From references to a bank: survey each take, learn the shared stages, split, embed, index."""
