"""Builds the programs that use memory, files and locks."""

import os

from harness import BUILD, marked_line, program


def resource_program(source, *flags):
    return program(f"resources/{source}", f"-I{BUILD}/include", *flags)


def line(source, mark):
    return str(marked_line(f"resources/{source}", mark))


def by_line(table, *columns):
    """For the rows of the program's own source."""
    return {row["line"]: tuple(int(row[column]) for column in columns) for row in table
            if "resources" in os.path.dirname(row["file"])}
