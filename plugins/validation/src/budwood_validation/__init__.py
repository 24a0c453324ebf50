"""Best-of-run by validation for budwood, after Gagné et al. (2006)."""
