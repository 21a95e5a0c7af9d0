"""Every question asked of the database, written once for the pages, the JSON API, CSV and `strikeoff history`."""
