"""Tests of docs/specs/issue-7-csv-export."""

from export import Loan, export_loans


# Requirement: R1.1
def test_a_row_for_each_loan() -> None:
    assert (
        export_loans([Loan("Ada", "drill"), Loan("=Bo", "saw")])
        == "member,tool\nAda,drill\n'=Bo,saw\n"
    )


# Requirement: R1.2
def test_the_header_alone() -> None:
    assert export_loans([]).startswith("member"), "there is no header"
