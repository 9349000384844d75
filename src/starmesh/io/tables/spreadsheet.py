"""Keeping a label from running as a formula when a CSV is opened in a spreadsheet.

Only labels that could call a function or another program get the leading apostrophe that marks
text, so "-5", "+44" and "@alice" stay as typed. Reading a table takes the apostrophe off again.
"""

import re

_FORMULA = re.compile(r"'*\s*(=|[+\-@].*[(|!])", re.DOTALL)


def guard(label: str) -> str:
    return "'" + label if _FORMULA.match(label) else label


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
