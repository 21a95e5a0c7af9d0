"""Job files, lists and tables as people type and save them: the clean result, or the cause."""

import unicodedata

import pytest

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.jobfile import read_job_file
from strikeoff_edge.files.lists import read_numbers, read_rows
from strikeoff_edge.settings import Settings

JOB = """name = "Prés 草"
circumference_mm = 640  # of the screens
operator_side = "right"
stations = [4]

[camera]
mm_per_pixel = 0.4

[tolerances]
misfit_mm = 0.5

[[mask]]
from_mm = 0
to_mm = 12.5

[[screen]]
name = "rosé"
file = "new films/teal é.tif"
negative = true
"""


@pytest.fixture
def save(tmp_path):
    (tmp_path / "new films").mkdir()
    (tmp_path / "new films/teal é.tif").touch()

    def save(text, encoding="utf-8"):
        (tmp_path / "typed").write_bytes(text.encode(encoding))
        return tmp_path / "typed"

    return save


def test_job_file(save):
    job = read_job_file(save(JOB))
    assert (job.name, job.circumference_mm, job.mm_per_pixel, job.frame_advance_mm) == ("Prés 草", 640, 0.4, None)
    assert job.settings == Settings(misfit_mm=0.5, masks_mm=((0, 12.5),), stations=(4,), operator_side="right")
    assert [(screen.name, screen.file.exists(), screen.negative) for screen in job.screens] == [("rosé", True, True)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('name = "P', '\ufeffname = "P'),
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", "  \n\n\t"),
        (" = ", "\xa0=\xa0"),
        ("0.4", "0,4"),
        ("0.4", ".4"),
        ("0.4", '"0,4"'),
        ("640 ", "640 mm "),
        ("true", "True"),
        ("true", "yes"),
        ("[camera]\nmm_per_pixel", "[Camera]\nMM-per-pixel"),
        ('"right"', '"Right"'),
        ("films/", "films\\"),
        ("films/", "films\\\\"),
        ('"new films/teal é.tif"', "'.\\new films\\teal é.tif'"),
        ('"new films/', '"C:\\Users\\ana\\new films\\'),
        ("new films/teal é.tif", "New Films/TEAL É.TIF"),
        ("é", unicodedata.normalize("NFD", "é")),
    ],
)
def test_job_file_as_typed(save, old, new):
    assert old in JOB
    assert read_job_file(save(JOB)) == read_job_file(save(JOB.replace(old, new)))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("circumference_mm", "circumfrence_mm", "unknown key 'circumfrence_mm'; did you mean circumference_mm"),
        ("negative", "pantone", "screen 1: unknown key 'pantone'"),
        ("mm_per_pixel = 0.4", "", r"\[camera\]: mm_per_pixel is missing"),
        ("640", "1,018", "ambiguous; write 1018 or 1.018"),
        ("640", "nan", "not a number"),
        ("640", "true", "not a number"),
        ("0.4", "400", "must be from 0.01 to 5"),
        ("12.5", "-1", "to_mm must be more than from_mm"),
        ("[4]", "[4, 4]", "each given once"),
        ('"rosé"', "“rosé”", 'line 17, .*straight "quotes"'),
        ('name = "P', 'Spring jobs\nname = "P', "line 1, 'Spring jobs'"),
        ("stations = [4]", 'Name = "x"', "name is given twice"),
        ("[camera]", "[[camera]]", "must be a table"),
        ("[4]", "[" * 5000, "nested too deeply"),
        ("of the screens", "x" * 4_000_000, "larger than 4 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_job_file_mistakes(save, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read_job_file(save(JOB.replace(old, new)))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_other_encodings_are_named(save, encoding):
    with pytest.raises(InputError, match="save it again as UTF-8"):
        read_job_file(save('name = "é"', encoding))


@pytest.mark.parametrize(
    "text",
    [
        "38.5\n72.125\n1106",
        "\ufeff38.5\r\n\r\n 72.125 \r\n1106\r\n\r\n",
        "Bands, page 1\n2026-03-02\n\nPosition (mm)\n38,5\n72,125\n1106",
        "Position, mm\n38,5\n72,125\n1106",
        "2nd page\n# by ruler\n38.5 mm\n72.125mm  # faint\n1 106",
        '"position_mm"\n"38,5"\n"72,125"\n"1.106,0"',
        "Report;;\n;;\n38,5;;\n72,125;;\n1106;;",
        "band,position_mm,delta_e\n1,38.5,2\n2,72.125,3\n3,1106,1",
        "sep=;\nBand;Position (mm)\n1;38,5\n2;72,125\n3;1106",
        "Position\tNote\n38.5\tdark\n72.125\n1106\tfaint",
    ],
)
def test_position_lists(save, text):
    assert read_numbers(save(text)) == [38.5, 72.125, 1106]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("38.5\nabout 70\n", "line 2: 'about 70' is not a number"),
        ("3B.5\n70\n", "line 1: '3B.5' is not a number"),
        ("38.5 72.1\n", "line 1"),
        ("position\nNaN\n70\n", "line 2: 'NaN'"),
        ("position\nnear to 38.5\n70\n", "line 2: 'near to 38.5'"),
        ("#DIV/0!\n70\n", "line 1: '#DIV/0!'"),
        ("38.5\n1,250\n", "line 2: '1,250' is ambiguous"),
        ("38,5\n1.250\n", "line 2: '1.250' is ambiguous"),
        ("Position (cm)\n3.85\n", "the heading says cm"),
        ("Positions, page 1\n38,5\n72,1\n", "could be decimal or divide two columns"),
        ("band,position\n1,38,5\n", "line 2: 3 cells under 2 headings"),
        ("Dear Ana,\nthe list follows.\n", "no numbers"),
    ],
)
def test_position_list_mistakes(save, text, cause):
    with pytest.raises(InputError, match=cause):
        read_numbers(save(text))


@pytest.mark.parametrize(
    "text",
    [
        'name,diameter_mm\n"Rolle, groß",24.5\nfuser,30',
        "\ufeffRollers;;\r\n;;\r\nName;Diameter (mm);\r\nRolle, groß;24,5;\r\n\r\nfuser;30;\r\n",
        "name;diameter_mm\n;mm\nRolle,\xa0groß;24,5\nfuser;30\nTotal;54,5",
        "DIAMETER MM\tNote\tNAME\n24.5\t\tRolle, groß\n 30 \tnew\t fuser",
    ],
)
def test_tables(save, text):
    rows = read_rows(save(text), ("name",))
    assert [(row["name"], row.number("diameter_mm")) for row in rows] == [("Rolle, groß", 24.5), ("fuser", 30)]


def test_table_without_its_heading(save):
    with pytest.raises(InputError, match="no heading row with the columns name"):
        read_rows(save("fuser,30"), ("name",))
