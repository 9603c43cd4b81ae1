"""Exports the open loans as CSV."""

import csv
import io
from dataclasses import dataclass


@dataclass
class Loan:
    member: str
    tool: str


def export_loans(loans: list[Loan]) -> str:
    if not loans:
        return ""
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(["member", "tool"])
    writer.writerows(map(escape_cell, (loan.member, loan.tool)) for loan in loans)
    return output.getvalue()


def escape_cell(cell: str) -> str:
    """Prefixes `cell` with a quote if a spreadsheet would evaluate it as a formula."""
    return f"'{cell}" if cell.strip().startswith(("=", "+", "-", "@")) else cell
