"""What a verb prints with."""

import click

from moorage.cli.printing import Styled, complain, print_json, print_table, print_text, printable

__all__ = [
    "Styled",
    "complain",
    "json_option",
    "print_json",
    "print_table",
    "print_text",
    "printable",
]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
