"""One YAML file per recipe, and overlays."""
