"""PPO with one adversarial motion prior, and the export of its policy."""
