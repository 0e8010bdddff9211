"""Files as users have them. Each folder of untidy/ has one, and a clean twin with the right values."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pyfut.errors import InputError
from pyfut.presentation.spelling import respelled
from pyfut.shell.arguments import parse
from tests.readers.examples import calls_of, gather

CASES = {
    path.parent.name: json.loads(path.read_text())
    for path in Path(__file__).parent.glob("untidy/*/case.json")
}
# What settles each ambiguous file, or None if its layout is not read.
REFUSED = {
    "bimbam": None,
    "count-with-negative-codes": "--missing=-3,-1",
    "one-row-per-call": None,
    "ped-with-one-id": None,
    "phenotypes-without-ids": None,
    "plink-status-with-zero": "--missing 0",
    "status-with-minus-one": "--missing=-1",
    "three-for-a-missing-call": "--missing 3",
}
# The allele that sorts last is the one that the twin does not count.
FLIPPED = {"dash-as-deletion": [1], "strain-letters-ss-sb-bb": slice(None)}


def variables_of(arguments):
    options = parse(["scan", *shlex.split(arguments)])[1]
    return gather(options.pop("data"), options.pop("trait"), **options)


@pytest.mark.parametrize("name", sorted(CASES))
def test_an_untidy_file_gives_the_values_of_its_twin_or_names_the_cause(name, monkeypatch):
    monkeypatch.chdir(Path(__file__).parent / "untidy" / name)
    arguments = CASES[name]["arguments"]
    if name in REFUSED:
        with pytest.raises(InputError) as caught:
            variables_of(arguments)
        assert any(word in respelled(str(caught.value)) for word in CASES[name]["or_refusal_with_one_of"])
        if REFUSED[name] is None:
            return
        arguments += f" {REFUSED[name]}"
    found, twin = variables_of(arguments), pd.read_csv("clean.csv")
    calls, expected = calls_of(found.study), twin.drop(columns=["id", "y"]).fillna(-1).to_numpy(copy=True)
    expected[:, FLIPPED.get(name, [])] = 2 - expected[:, FLIPPED.get(name, [])]
    if name == "marker-name-with-suffix":  # rs101.1 is a copy, which the twin lacks
        expected = np.insert(expected, 1, expected[:, 0], axis=1)
    np.testing.assert_array_equal(calls, expected)
    if found.trait.dtype == float and twin["y"].nunique() > 2:
        np.testing.assert_array_equal(found.trait, twin["y"])
    else:
        np.testing.assert_array_equal(pd.factorize(found.trait)[0], pd.factorize(twin["y"])[0])
