"""Pretrained Transformer encoders, run over packed sequences without padding."""
