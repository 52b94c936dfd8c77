"""Files that are empty, cut off, not tables, or too large give a message."""

import contextlib
import random
import zipfile

import pytest

import preclin
from preclin.core.files import HeldFile

TABLE = "group,animal,day,volume\n" + "".join(f"A,{m},{d},{90 + d}\n" for m in "12" for d in (0, 7))


@pytest.mark.parametrize(
    "content",
    [b"", b" \n\n", b",,,\n,,,\n", b"group,animal,day,volume\n", b"one word", b"\x89PNG\r\n\x1a\n\0\0\0",
     b"%PDF-1.7\n1 0 obj", b"PK\3\4\0\0", b"\xd0\xcf\x11\xe0" + bytes(600),
     random.Random(1).randbytes(5000),
     b"<GraphPadPrismFile><Table>", b'<!DOCTYPE a [<!ENTITY b "c">]><GraphPadPrismFile>',
     TABLE.encode()[:-6], TABLE.replace("A,1,7", '"A,1,7').encode()],
    ids=range(14),
)  # fmt: skip
def test_a_message_names_the_file(content, tmp_path, command):
    (tmp_path / "odd.xlsx").write_bytes(content)
    status, out, err = command("inspect", "odd.xlsx")
    assert (status, out) == (2, "") and "odd.xlsx" in err


def test_what_is_not_a_file(tmp_path, refusal):
    assert "Cannot open" in refusal(tmp_path / "absent.csv")
    assert "Cannot open" in refusal(tmp_path)
    assert "Give a path" in refusal(42)


def test_cut_or_scrambled_samples_never_crash(data):
    chance, outcomes = random.Random(3), 0
    for path in sorted((data / "layouts").iterdir()):
        whole = path.read_bytes()
        for _ in range(6):
            at = chance.randrange(len(whole))
            for content in (whole[:at], whole[:at] + chance.randbytes(3) + whole[at + 3 :]):
                with contextlib.suppress(preclin.InputError):
                    preclin.read(HeldFile(path.name, content), "growth")
                    outcomes += 1
    assert 0 < outcomes < 132


def test_a_small_workbook_with_a_huge_range(tmp_path, refusal):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "group")
        sheet.write(1_000_000, 16_000, 1)
    assert "5,000,000 cells" in refusal(tmp_path / "far.xlsx")
    with zipfile.ZipFile(tmp_path / "far.ods", "w") as archive:
        archive.writestr(
            "content.xml",
            '<table:table><table:table-row table:number-rows-repeated="1000000"><table:table-cell '
            'table:number-columns-repeated="1000" office:value="1"/></table:table-row></table:table>',
        )
    assert "5,000,000 cells" in refusal(tmp_path / "far.ods")


def test_too_many_bytes(tmp_path, refusal):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(201_000_000)
    assert "200 MB" in refusal(tmp_path / "huge.csv")
