"""The subcommands, as thin functions. They import the heavy libraries only when they run."""
