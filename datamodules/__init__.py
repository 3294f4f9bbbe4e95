"""LightningDataModules and their sampler."""
