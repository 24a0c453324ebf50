"""From what programs compute to how good they are: losses, fitnesses and fitted constants."""
