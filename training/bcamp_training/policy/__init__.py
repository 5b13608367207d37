"""The parameter-free parts of the policy, which run both in training and inside the exported graph."""
