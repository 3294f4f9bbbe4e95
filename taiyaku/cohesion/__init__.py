"""Cohesion analysis with CAModel (Ueda, Kawahara and Kurohashi)."""
