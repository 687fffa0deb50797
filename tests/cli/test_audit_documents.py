"""The same tables as PDF, HTML, workbooks and Markdown. The figures are the vendors'."""
import io
import random
import zipfile

from harness import CliTest

NOTE = "<super>2</super>"

# Each table, its notes, how many figures it has, and the one that is wrong.
ACROSS = ([["", "H100 SXM", "H100 NVL"],
           ["FP64", "34 TFLOPS", "30 TFLOPS"],
           ["BFLOAT16 Tensor Core" + NOTE, "1,979 TFLOPS", "1,671 TFLOPS"],
           ["FP8 Tensor Core TFLOPS", "3,958" + NOTE, "3,341" + NOTE],
           ["GPU Memory", "80GB", "94GB"],
           ["GPU Memory Bandwidth", "3.35TB/s", "4.9TB/s"],
           ["Form Factor", "SXM", "PCIe"]],
          ["2. With sparsity."], 10, ("h100-nvl", "memory-bandwidth", "4.9"))
STACKED = ([["TFLOPS", "A100 SXM 80GB", "<", "H100 SXM", "<"],
            ["^", "Dense", "Sparse", "Dense", "Sparse"],
            ["TF32", 156, 312, 495, 989],
            ["FP16 Tensor", 312, 624, 989, 1979],
            ["INT8", 624, 1248, 1979, 1979]],
           [], 12, ("h100-sxm", "int8-tensor", "1979"))
CATEGORIES = ([["Group", "Item", "RTX 4090", "L4"],
               ["Memory", "Size", "24 GB", "<"],
               ["^", "Type", "GDDR6X", "GDDR6"],
               ["^", "Bandwidth", "1008 GB/s", "300 GB/s"],
               ["Compute", "FP32", "82.6 TFLOPS", "40.3 TFLOPS"],
               ["^", "SMs", 128, 58]],
              [], 8, ("l4", "fp32", "40.3"))
DOWN = ([["No.", "Card", "Memory", "<", "Peak TFLOPS", "<"],
         ["^", "^", "GB", "Bandwidth", "FP32", "FP16 Tensor"],
         [1, "T4", 16, "320 GB/s", 8.1, 65],
         [2, "MI300X", 192, "5.3 TB/s", 163.4, 2615]],
        [], 8, ("mi300x", "fp16-tensor", "2615"))
TABLES = {"across": ACROSS, "stacked": STACKED, "categories": CATEGORIES, "down": DOWN}


def html(rows):
    def cell(top, left):
        across = next(n for n in range(1, 9) if rows[top][left + n:left + n + 1] != ["<"])
        down = next(n for n in range(1, 9) if [*rows, [""] * 9][top + n][left] != "^")
        text = str(rows[top][left]).replace("super>", "sup>").replace(" ", "&nbsp;")
        return f"<td colspan={across} rowspan={down}><b>{text}</b>"
    return "<table>\n" + "".join(
        "<tr>" + "".join(cell(top, left) for left, text in enumerate(row) if text not in ("<", "^"))
        + "\n" for top, row in enumerate(rows)) + "</table>\n"


def plain(rows, separator, width=0):
    return "".join(separator.join(
        ("" if cell in ("<", "^") else str(cell).replace(NOTE, "²")).ljust(width) for cell in row)
        + "\n" for row in rows)


def markdown(rows):
    lines = plain([rows[0], ["---"] * len(rows[0]), *rows[1:]], " | ").splitlines()
    return "".join(f"| {line} |\n" for line in lines)


class DocumentTest(CliTest):
    def assert_audit(self, name, *tables):
        rows = self.rows("audit", name, status=1)
        wrong = [row for row in rows if row["finding"] == "yes"]
        self.assertEqual([(row["gpu"], row["metric"], row["claimed"]) for row in wrong],
                         [table[3] for table in tables])
        self.assertEqual(sum(row["verdict"] != "skipped" for row in rows),
                         sum(table[2] for table in tables))
        return wrong

    def test_text_with_several_tables_and_prose(self):
        for layout, write in {"markdown": markdown, "html": html,
                              "tabs": lambda rows: plain(rows, "\t"),
                              "aligned": lambda rows: plain(rows, "", 26),
                              "no-break": lambda rows: plain(rows, "", 26).replace(" ", "\xa0")
                              }.items():
            with self.subTest(layout):
                self.write("all.txt", "".join(
                    f"This is one of the tables that we use, which supports sparsity.\n\n"
                    f"{write(rows)}\n{''.join(notes)}\n\n" for rows, notes, *_ in TABLES.values()))
                self.assert_audit("all.txt", *TABLES.values())

    def test_a_web_page(self):
        self.write("page.html", "<!DOCTYPE html><title>Cards</title><script>a='<table>'</script>\n"
                   + html(ACROSS[0]) + "<ol><li>Preliminary.<li>With sparsity.</ol>"
                   + html(DOWN[0]))
        self.assertEqual([row["line"] for row in self.assert_audit("page.html", ACROSS, DOWN)],
                         ["8", "15"])

    def test_markup_that_stops_the_parser(self):
        for markup in ("<table><svg><foreignObject><![CDATA[a]]>",
                       "<table><svg><select><desc><select><tr>"):
            self.write("odd.html", markup)
            self.assert_refused("audit odd.html", "no figure")
        self.write("icons.html", "<table><tr><td>GPU<td>TDP<tr><td><svg><text>9</text><path/></svg>"
                                 "T4<td><svg/>70 W")
        self.assert_cells(self.row("audit icons.html"), gpu="t4", verdict="match")

    def test_a_workbook_names_the_sheet_and_the_cell(self):
        name = self.make("book.xlsx", {title: rows + notes
                                       for title, (rows, notes, *_) in TABLES.items()})
        wrong = self.assert_audit(name, *TABLES.values())
        self.assertEqual([f"{row['sheet']} {row['cell']}" for row in wrong],
                         ["across D7", "stacked F6", "categories E6", "down G5"])
        self.assertIn("(sheet 'across', cell D7)", self.text("audit", name, status=1))
        with open(self.folder / name, "rb") as book:
            self.assertEqual(self.rows("audit -", stdin=book, status=1),
                             self.rows("audit", name, status=1))

    def test_a_workbooks_numbers_formats_and_formulas(self):
        rows = self.rows("audit", self.make("book.xlsx", {"H100 SXM": [
            ["Bandwidth", [3.35, '0.00" TB/s"']], ["FP8 Tensor TFLOPS", 1.979], ["SMs", "=66*2"]]}),
            status=1)
        self.assertEqual([row["verdict"] for row in rows], ["match", "unit", "unknown"])

    def test_a_pdf_names_the_page(self):
        for layout in ("", "centred", "narrow", "centred narrow"):
            with self.subTest(layout):
                name = self.make("sheet.pdf", {f"Table {title}|{layout}": rows + notes
                                               for title, (rows, notes, *_) in TABLES.items()})
                wrong = self.assert_audit(name, *TABLES.values())
                self.assertEqual([row["page"] for row in wrong], list("1234"))

    def test_a_pdf_with_prose_beside_its_table_and_the_gpu_in_its_title(self):
        self.assert_audit(self.make("a.pdf", {"Datasheet|beside narrow": ACROSS[0] + ACROSS[1]}),
                          ACROSS)
        rows = [[row[0], row[2]] for row in ACROSS[0][1:]]
        self.assert_audit(self.make("b.pdf", {"NVIDIA H100 NVL Tensor Core GPU": ["Overview"],
                                              "Specifications": rows + ACROSS[1]}),
                          (rows, [], 5, ACROSS[3]))

    def test_a_pdf_that_cannot_be_read(self):
        self.assert_refused("audit " + self.make("scan.pdf", {"": []}), "scan.pdf", "a scan")
        name = self.make("half.pdf", {"Table": ACROSS[0] + ACROSS[1], "": []})
        self.assertRegex(self.run_cli("audit --format csv", name, status=1).stderr, "scans.*: 2")
        self.write("cut.pdf", (self.folder / name).read_bytes()[:300])
        self.assert_refused("audit cut.pdf", "cut.pdf: pdftotext failed")
        self.environment["PATH"] = str(self.folder)
        self.assert_refused("audit half.pdf", "needs the program pdftotext")

    def test_limits(self):
        self.assert_refused("audit " + self.make("long.pdf", {str(n): [] for n in range(501)}),
                            "limit of 500 pages")
        self.write("deep.html", "<div>" * 100000)
        self.assert_refused("audit deep.html", "nests deeper")
        self.write("wide.html", "<table>" + "<tr><td colspan=1000>x" * 5000)
        self.assert_refused("audit wide.html", "over the limit")
        parts = zipfile.ZipFile(self.folder / self.make("book.xlsx", {"a": [["x"]]}))
        for content, cause in {b"<a>" + b" " * (257 << 20): "limit of 256 MiB",
                               b"<a>" * 99: "nests deeper", b"<!DOCTYPE a><a/>": "document type",
                               b"<a><b></a>": "sheet1.xml:1"}.items():
            with zipfile.ZipFile(self.folder / "odd.xlsx", "w", zipfile.ZIP_DEFLATED) as odd:
                for part in parts.namelist():
                    odd.writestr(part, content if "sheet1" in part else parts.read(part))
            self.assert_refused("audit odd.xlsx", "odd.xlsx", cause)

    def test_a_damaged_workbook_is_refused_or_read_but_never_crashes(self):
        """The archive's checksums would stop a fuzzer at the door, so this changes the parts."""
        parts = zipfile.ZipFile(self.folder / self.make("book.xlsx", {"a": STACKED[0]}))
        generator = random.Random(1)
        for _ in range(150):
            victim = generator.choice(["sheet1", "sheet1", "sharedStrings", "styles", "workbook"])
            packed = io.BytesIO()
            with zipfile.ZipFile(packed, "w") as odd:
                for part in parts.namelist():
                    pieces = parts.read(part).split(b'"')
                    for _ in range(4 * (victim in part)):
                        pieces[generator.randrange(1, len(pieces), 2)] = generator.choice(
                            [b"", b"0", b"-1", b"99999999999", b"A1:XFD1048576", b"C3:A1", b"s",
                             b"ZZZZZZZZ9", b"B2", b"inlineStr"])
                    odd.writestr(part, b'"'.join(pieces))
            self.write("odd.xlsx", packed.getvalue())
            self.run_cli("audit odd.xlsx", status=(0, 1, 2))

    def test_words_strewn_over_a_page_never_crash(self):
        """A stand-in for pdftotext passes on the boxes that follow the PDF's first line."""
        self.write("bin/pdftotext", "#!/bin/sh\nexec /usr/bin/tail -n +2\n")
        (self.folder / "bin" / "pdftotext").chmod(0o755)
        self.environment["PATH"] = str(self.folder / "bin")
        generator = random.Random(1)
        texts = ["T4", "L4", "FP32", "8.1", "TFLOPS", "2", "&lt;", "it is a part of the text."]
        statuses = set()
        for _ in range(150):
            boxes = [(generator.randrange(8) * generator.choice([3, 40]),
                      generator.randrange(12) * 5, generator.choice([0, 8, 30, 1e9]),
                      generator.choice([0, 6, 10, 10, 20]))
                     for _ in range(generator.randrange(60))]
            self.write("odd.pdf", "%PDF-\n<page >\n" + "".join(
                f'<word xMin="{x}" yMin="{y}" xMax="{x + width}" yMax="{y + height}">'
                f"{generator.choice(texts)}</word>\n" for x, y, width, height in boxes)
                + "</page>\n")
            statuses.add(self.run_cli("audit odd.pdf", status=(0, 1, 2)).returncode)
        self.assertGreater(len(statuses), 1)
