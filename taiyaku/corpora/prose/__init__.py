"""The running text of plain, Markdown, HTML and subtitle files, with offsets into the file."""
