"""Intermediate training on parallel text (Umakoshi, Murawaki and Kurohashi)."""
