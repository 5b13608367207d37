"""The A1's task, written once on torch tensors."""
