"""Pieces of HTML. Every text that enters one is escaped here."""

from collections.abc import Iterable
from html import escape

from pyfut.errors import counted
from pyfut.presentation.display import Exhibit, holds_words
from pyfut.presentation.presenters.base import SummaryPresenter

_ROWS_IN_VIEW = 27

# Colours are translucent or inherited, so that the same rules suit a notebook's dark theme.
STYLE = """
.pyfut { line-height: 1.5; overflow-wrap: anywhere }
.pyfut .quiet { opacity: .72; font-size: .9em; margin: .3em 0 1em }
.pyfut .answers { display: grid; grid-template-columns: repeat(auto-fit, minmax(16em, 1fr)); gap: .8em;
  margin: 1em 0 }
.pyfut .answer { padding: .7em 1em; background: #8881; border-left: 4px solid #999; border-radius: 3px }
.pyfut .answer.yes { border-color: #0072b2; background: #0072b214 }
.pyfut .answer p { margin: .2em 0 }
.pyfut .answer strong { font-size: 1.15em }
.pyfut .scroll { overflow-x: auto }
.pyfut table { border-collapse: collapse; font-size: .92em; font-variant-numeric: tabular-nums;
  margin-top: 1em; overflow-wrap: break-word }
.pyfut caption { text-align: left; font-weight: 600; font-size: 1.08em; padding-bottom: .3em;
  caption-side: top; color: inherit }
.pyfut th, .pyfut td { padding: .25em .7em; text-align: right; white-space: nowrap; vertical-align: top;
  border-bottom: 1px solid #8883 }
.pyfut thead th { border-bottom: 1px solid #888 }
.pyfut th.words, .pyfut td.words { text-align: left; white-space: normal }
.pyfut summary { cursor: pointer; margin: .8em 0 }
"""


def element(tag: str, text: str, kind: str = "") -> str:
    attribute = f' class="{kind}"' if kind else ""
    return f"<{tag}{attribute}>{escape(text)}</{tag}>"


def bullets(texts: Iterable[str]) -> str:
    return f"<ul>{''.join(element('li', text) for text in texts)}</ul>"


def folded(title: str, html: str) -> str:
    return f"<details>{element('summary', title)}{html}</details>"


def answers(shown: SummaryPresenter) -> str:
    cards = [
        f'<div class="answer{" yes" if answer == "Yes." else ""}">'
        f"<p>{escape(question)} {element('strong', answer)}</p>{element('p', grounds)}</div>"
        for question, answer, grounds in shown.finding()
    ]
    return f'<div class="answers">{"".join(cards)}</div>'


def figures(shown: SummaryPresenter) -> str:
    rows = (
        f"<tr>{element('th', name, 'words')}{element('td', text, 'words')}</tr>"
        for name, text in shown.all_figures()
    )
    return f"<table>{''.join(rows)}</table>"


def table(content: Exhibit, most_rows: int, is_folded: bool = False) -> str:
    kinds = {name: "words" if holds_words(name) else "" for name in content.columns}

    def row(tag: str, cells: dict[str, str]) -> str:
        return f"<tr>{''.join(element(tag, cells[name], kind) for name, kind in kinds.items())}</tr>"

    shown, note = content.rows[:most_rows], content.note
    if len(shown) < len(content.rows):
        note += f" These are the first {len(shown):,} of {len(content.rows):,} rows."
    html = (
        f'<div class="scroll"><table>{element("caption", content.title)}'
        f"<thead>{row('th', {name: name for name in kinds})}</thead>"
        f"<tbody>{''.join(row('td', cells) for cells in shown)}</tbody></table></div>"
        f"{element('p', note, 'quiet') if note else ''}"
    )
    is_folded = is_folded or len(shown) > _ROWS_IN_VIEW
    return folded(f"{content.title}: {counted(len(shown), 'row')}", html) if is_folded else html
