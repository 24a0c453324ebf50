"""Studies for budwood: many runs, statistics and reports."""
