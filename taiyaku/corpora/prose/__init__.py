"""The running text of plain, Markdown, HTML, Word and subtitle files, with its offsets."""
