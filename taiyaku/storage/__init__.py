"""Files that are written whole, recognised again and versioned."""
