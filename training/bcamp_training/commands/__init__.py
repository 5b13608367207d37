"""The subcommands of `bcamp` that need torch."""
