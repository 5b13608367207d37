"""`bcamp bench train`: the loop against bare physics and against rsl_rl."""
