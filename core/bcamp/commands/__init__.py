"""One module for each subcommand of `bcamp`."""
