"""`report.html`: a scan as one page that opens offline and prints."""
