"""Log lines, grouped by the statement that wrote them.

`events` and `fields` are light, for readers and reports; `Log` is loaded on first use.
"""
