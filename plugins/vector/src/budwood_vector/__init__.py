"""The vector classifier of Gagné et al. (2006) for budwood."""
