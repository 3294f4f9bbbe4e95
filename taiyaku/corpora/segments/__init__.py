"""Text with inline codes, and the files that translators keep it in: XLIFF, TMX and PO."""
