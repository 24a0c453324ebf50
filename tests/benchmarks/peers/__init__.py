"""Peers that need more than an import."""
