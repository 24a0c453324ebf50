"""The paper's experiments, which need the optional package budwood-study."""
