"""One thin module for each command. They import the heavy libraries only when they run."""
