"""What it takes to come back to a project: bindings, checkpoints, results, resurrection."""
