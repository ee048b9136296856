"""Every kind of table, read one way: cells, headings, numbers and dates."""
