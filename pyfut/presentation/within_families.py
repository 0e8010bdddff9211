"""A comparison within families in words."""

from pyfut.errors import counted
from pyfut.presentation.wording import joined
from pyfut.results.base import Analysis, Grouped
from pyfut.results.records import Group
from pyfut.results.within_families import Transmission

PEDIGREE_GMDR = "Lou et al. 2008"
PEDIGREE_REFERENCE = (
    "Lou XY, Chen GB, Yan L, Ma JZ, Mangold JE, Zhu J, Elston RC, Li MD (2008). A combinatorial approach to "
    "detecting gene-gene and gene-environment interactions in family studies. American Journal of Human "
    "Genetics 83:457-467. doi:10.1016/j.ajhg.2008.09.001"
)
ON_TRAINING = "The test of association used the highest of the orders' standardised training accuracies."


def offspring_text(found: Transmission) -> str:
    families = "family" if found.n_families == 1 else "families"
    return f"{found.n_with_parents + found.n_in_sibships:,} offspring in {found.n_families:,} {families}"


def comparison_text(found: Transmission) -> str:
    ways = {
        "transmitted against untransmitted": found.n_with_parents,
        "between siblings": found.n_in_sibships,
    }
    return joined([way for way, count in ways.items() if count])


def family_sentences(result: Analysis, found: Transmission) -> list[str]:
    sentences = ["All comparisons were within families."]
    if found.n_with_parents:
        sentences.append(
            f"Each of {found.n_with_parents:,} offspring of two genotyped parents was matched with a "
            f"pseudo-sibling, who had the untransmitted alleles and the opposite score ({PEDIGREE_GMDR})."
        )
    if found.n_in_sibships:
        sentences.append(
            f"The scores of {found.n_in_sibships:,} siblings were centred within their sibships."
        )
    if result.case and not found.are_all_cases:
        sentences.append("Fitted risks were first multiplied by the share of unaffected offspring.")
    if result.case:
        sentences.append("Tests of single markers and pairs used conditional logistic regression.")
    if found.n_with_parents:
        sentences.append(f"We set aside {counted(found.mendelian_errors, 'Mendelian error')}.")
    if found.doubtful_offspring:
        sentences.append(f"We left out {found.doubtful_offspring:,} offspring with very many such errors.")
    return [
        *sentences,
        "A family added nothing at a marker where it lacked a call, and any permutations reversed each "
        "family's scores by the toss of one coin.",
    ]


def family_counts(result: Grouped, group: Group) -> dict[str, str]:
    """In place of a group's trait."""
    assert result.transmission is not None
    names = ("Transmitted", "Untransmitted") if result.transmission.n_with_parents else ("Cases", "Siblings")
    if not (result.case or result.transmission.n_with_parents):
        return {}
    return {
        name: f"{count:,}"
        for name, count in zip(names, (group.transmitted, group.untransmitted), strict=True)
    }


def on_family_groups(result: Grouped) -> str:
    assert result.transmission is not None
    who = "cases" if result.case else "offspring"
    note = (
        " Size counts the offspring. A positive score means more of the trait than Mendel's laws would give."
    )
    if result.transmission.n_with_parents:
        note += (
            f" Transmitted counts the {who} in the group whose parents' other alleles would have put them "
            "elsewhere, and untransmitted the reverse."
        )
    return note
