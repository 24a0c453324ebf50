"""Building-block supply for budwood, after Sastry et al. (2003)."""
