import math

import pytest

from strikeoff_edge.bands.machine import Roller, describe_match, rank_rollers, read_machine
from strikeoff_edge.errors import InputError

ROLLERS = [Roller("charge", 37.7), Roller("drum", 76.3), Roller("developer", 34.0), Roller("supply", 35.0)]


def test_a_clear_match_stands_alone():
    (match,) = rank_rollers(ROLLERS, 37.65, 0.1)[:1]
    assert (match["name"], match["confusable_with"]) == ("charge", [])
    assert match["probability"] > 0.95
    assert describe_match([match]) == "It matches charge (37.7 mm)."


def test_neighbours_cannot_be_told_apart_from_between_them():
    ranked = rank_rollers(ROLLERS, 34.4, 0.1)
    assert [(match["name"], match["confusable_with"]) for match in ranked] == [
        ("developer", ["supply"]),
        ("supply", ["developer"]),
    ]
    assert "cannot be told apart" in describe_match(ranked)
    assert rank_rollers(ROLLERS, 33.9, 0.1)[0]["confusable_with"] == []
    assert rank_rollers(ROLLERS, 33.9, 1.5)[0]["confusable_with"] == ["supply"]


def test_a_part_may_mark_every_second_turn():
    ranked = rank_rollers(ROLLERS, 75.6, 0.2)
    assert [(match["name"], match["turns"]) for match in ranked] == [("drum", 1), ("charge", 2)]
    assert ranked[0]["confusable_with"] == ["charge"]


def test_no_roller_is_named_for_an_interval_that_fits_none():
    assert describe_match(rank_rollers(ROLLERS, 52)) == "No listed roller matches."


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "m.toml",
            '[[roller]]\nname = "Développeur"\ndiameter_mm = 14\ninterval_mm = 34.5\n'
            '[[roller]]\nname = "感光鼓"\ndiameter_mm = 24\n',
        ),
        ("m.csv", "name,diameter_mm,interval_mm\nDéveloppeur,14,34.5\n感光鼓,24,\n"),
        (
            "M.CSV",
            "\ufeffPrinter 2\r\n\r\nName;Interval (mm);Diameter (mm)\r\nDéveloppeur;34,5;\r\n感光鼓;;24 mm\r\n;;\r\n",
        ),
    ],
)
def test_a_machine_file_reads_however_it_was_saved(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_machine(tmp_path / name) == [Roller("Développeur", 34.5), Roller("感光鼓", 24 * math.pi)]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.toml", '[[roller]]\nname = "drum"\n', "give diameter_mm or interval_mm"),
        ("m.toml", '[[roller]]\nname = "drum"\ndiamter_mm = 3\n', "did you mean diameter_mm"),
        ("m.toml", "", "lists 0 rollers"),
        ("m.csv", "name,diameter_in\ndrum,1\n", "must name the unit"),
        ("m.csv", "name,diameter_mm\ndrum,-24\n", "above 0"),
        ("m.csv", "name,diameter_mm\n,24\n", "no name"),
        ("m.csv", "name;interval_mm\nblanket;7,310\n", "ambiguous"),
        pytest.param("m.csv", "name,interval_mm\n" + "a,5\n" * 1001, "1 to 1000", id="too many"),
    ],
)
def test_a_bad_machine_file_names_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_machine(tmp_path / name)
