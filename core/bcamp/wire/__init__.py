"""The A1's low-level UDP protocol: its packets, its remote control, and two ways to exchange them."""
