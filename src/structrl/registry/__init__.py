"""Names and specs to domains and agents; plain data until something is built."""
