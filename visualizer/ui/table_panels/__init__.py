"""The panels that display a table, with their controls."""
