"""Bytes to typed columns: delimited text, workbooks, frames, numbers and times."""
