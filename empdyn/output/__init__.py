"""All that a reader sees: equations, tables, figures and prose, made from finished results."""
