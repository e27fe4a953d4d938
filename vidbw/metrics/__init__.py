"""What `vidbw eval` reports: how well masks and tracks agree with the truth."""
