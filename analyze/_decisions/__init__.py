"""`refbank apply`: the decisions that a page saved, from their file to the references and the profile."""
