"""What rebuilds the bundled model: synthetic speech and the training stages."""
