import pytest

from annotator.core.errors import InputError
from annotator.core.text import open_text

WESTERN = (
    *("Mérou brun", "Girelle à tête", "Grüner Lippfisch", "Señorita", "Peixe-cão", "Rødspette", "Île d'Yeu"),
    *("Müller", "Bahía", "42°51'", "Œillet", "O’Brien", "Große Meerbarbe", "(Lacepède, 1801)", "Forsskål"),
    *("Site – 1", "Boca açu", "Écueil", "12 µm", "Þorskur", "Ballan\xa0wrasse", "Ångström", "São Tomé"),
)
SAVED = {
    **dict.fromkeys(("utf-8", "utf-8-sig", "utf-16", "utf-16-le"), (*WESTERN, "真鯛", "Ã©", "Łosoś")),
    "cp1252": WESTERN,
    "mac-roman": ("Mérou brun", "Girelle à tête", "Señorita", "Peixe-cão", "Rødspette", "Forsskål"),
    "cp932": ("マダイ", "クロマグロ"),
    "cp950": ("石斑魚",),
    "cp1254": ("Kılıç balığı",),
    "cp874": ("ปลากะพง",),
    "gb18030": ("石斑鱼", "大黄鱼"),
}


@pytest.mark.parametrize("encoding", SAVED)
def test_one_name_is_enough_to_read_a_table_as_it_was_saved(encoding):
    tables = [f"frame;species;x;y;w;h\r\n5;{name};10;10;20;10\r\n" for name in SAVED[encoding]]
    assert [open_text(table.encode(encoding)).read() for table in tables] == tables


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_on_the_last_row_of_a_long_table_is_read(encoding):
    table = "5,Coris julis\n" * 30_000 + "6,Mérou brun\n"
    assert open_text(table.encode(encoding)).read()[-13:] == "6,Mérou brun\n"


@pytest.mark.parametrize("text", ["", "1", "a\x1b[0m,é\n", "# coding: latin-1\né", "a+AOk-,~{b~}\n"])
def test_utf8_stays_utf8_whatever_it_resembles(text):
    assert open_text(text.encode()).read() == text


def test_what_is_not_text_is_refused():
    with pytest.raises(InputError, match="this is not text"):
        open_text(bytes(range(256)))
