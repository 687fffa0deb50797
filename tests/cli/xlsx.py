"""Reads and edits workbooks with the standard library, so that gpucalc has no part in it."""
import re
import zipfile
import xml.etree.ElementTree as xml


def column_number(reference):
    number = 0
    for letter in re.match("[A-Z]+", reference).group():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def letters(number):
    return (letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)


class Workbook:
    def __init__(self, path):
        with zipfile.ZipFile(path) as archive:
            self.parts = {name: archive.read(name) for name in archive.namelist()}
        names = [sheet.get("name") for sheet in self.tree(
            "xl/workbook.xml").iterfind(".//{*}sheet")]
        self.sheets = {name: f"xl/worksheets/sheet{i + 1}.xml" for i, name in enumerate(names)}
        shared = "xl/sharedStrings.xml"
        self.strings = ["".join(item.itertext()) for item in self.tree(shared)
                        ] if shared in self.parts else []

    def tree(self, part):
        return xml.fromstring(self.parts[part])

    def value(self, cell):
        text = cell.findtext("{*}v") or ""
        kind = cell.get("t", "n")
        if kind == "n":
            return float(text) if text else ""
        if kind == "inlineStr":
            return "".join(cell.find("{*}is").itertext())
        return self.strings[int(text)] if kind == "s" else text

    def rows(self, sheet):
        """Under the header, by its names. Numbers are floats, and all else is text."""
        header, *rows = [{column_number(cell.get("r")): self.value(cell) for cell in row}
                         for row in self.tree(self.sheets[sheet]).iterfind(".//{*}row")]
        return [{name: row.get(column, "") for column, name in header.items() if name}
                for row in rows if any(value != "" for value in row.values())]

    def formulas(self, *sheets):
        return [formula.text for sheet in sheets or self.sheets
                for formula in self.tree(self.sheets[sheet]).iterfind(".//{*}f")]

    def edit(self, sheet, row, **values):
        """Types into a row under the header, from 0. The cells must have been written."""
        names = list(self.rows(sheet)[0])
        text = self.parts[self.sheets[sheet]].decode()
        for name, value in values.items():
            reference = f"{letters(names.index(name))}{row + 2}"
            cell = (f'<c r="{reference}" t="inlineStr"><is><t>{value}</t></is></c>'
                    if isinstance(value, str) else f'<c r="{reference}"><v>{value}</v></c>')
            text, count = re.subn(rf'<c r="{reference}"[^>/]*(/>|>.*?</c>)', cell, text)
            assert count == 1, (sheet, reference)
        self.parts[self.sheets[sheet]] = text.encode()

    def swap_first_rows(self, sheet):
        """As sorting does: cells move, and references within a row move with them."""
        def renumber(row, old, new):
            return re.sub(rf'(r="[A-Z]*|\b[A-Z]{{1,2}}){old}\b', rf"\g<1>{new}", row)
        text = self.parts[self.sheets[sheet]].decode()
        one, two = (re.search(rf'<row r="{row}".*?</row>', text).group() for row in (2, 3))
        text = text.replace(one + two, renumber(two, 3, 2) + renumber(one, 2, 3))
        self.parts[self.sheets[sheet]] = text.encode()

    def save(self, path, results=False):
        """Without the formulas' results, a spreadsheet must calculate them all."""
        with zipfile.ZipFile(path, "w") as archive:
            for name, part in self.parts.items():
                if not results and name in self.sheets.values():
                    part = re.sub(rb'(?: t="str")?>(<f>[^<]*</f>)<v>[^<]*</v>', rb">\1", part)
                archive.writestr(name, part)
