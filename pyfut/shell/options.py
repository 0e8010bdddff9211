"""The options that only the command line has."""

from pyfut.options.declaration import Options, option, redeclared
from pyfut.options.kinds import FILE, NAMES, SWITCH, TEXT, Names
from pyfut.presentation.options import PlotOptions


class Exporting(Options, section="output"):
    tsv: str | None = option(FILE, "write a table for a spreadsheet")
    table: str | None = option(TEXT, "the table for --tsv")
    plot: str | None = option(FILE, "draw a figure, as .png, .pdf or .svg")
    kind: str | None = option(TEXT, "the figure for --plot")


class Saving(Exporting, section="output"):
    json: bool = option(SWITCH, "print the JSON that --out saves, in place of the summary", False)
    out: str | None = option(FILE, "save the result as JSON")


class Reporting(Options, section="output"):
    report: str | None = option(FILE, "write a self-contained HTML report")


class Listing(Options, section="output"):
    out: str | None = option(FILE, "write the table here, in place of standard output")


class Drawing(Options, section="output"):
    scale: str | None = redeclared(PlotOptions, "scale")
    order: int | None = redeclared(PlotOptions, "order")
    term: str | None = redeclared(PlotOptions, "term")
    factors: Names | None = redeclared(PlotOptions, "factors")
    data: str | None = option(FILE, "the subjects, to show any two --factors")
    pheno: Names | None = redeclared(PlotOptions, "pheno")


class FromSaved(Exporting, Drawing, section="output"):
    out: str | None = option(FILE, "the HTML file to write; if none, one named after FIT")
    replication: Names | None = option(
        NAMES._replace(word="FILES"), "saved replications of the fit, to report with it"
    )
