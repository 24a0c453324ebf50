"""Formulas apart from any representation: to parse, print, simplify, bound and differentiate."""
