"""The passages of the report: each turns a result into prose, equations, tables and figures."""
