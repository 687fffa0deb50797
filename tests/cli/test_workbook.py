"""The live workbook: edited, calculated by LibreOffice, and held against the program."""
import math
import re
import shutil
import subprocess
import unittest

from harness import CliTest
from xlsx import Workbook

# Each GPU with the cells that are typed into its row.
EDITS = {
    "h100-sxm": dict(boost_mhz=1410, sms=114),  # which holds the tensor clock down
    "h200-sxm": dict(boost_mhz=2400, bus_bits=4096),  # which leaves it
    "b200": dict(tensor_mhz=1500, tensor_factor=0.5, memory_mts=6400.5),
    "rtx-4090": dict(boost_mhz=2760, fp32_acc_factor=1),  # it has no tensor clock of its own
    "rtx-3090": dict(boost_mhz=2000, tensor_mhz=1695),  # it gets one, at the old boost
    "a100-sxm-80gb": dict(fp64_mac_cap=2, subcores=2),  # the two engines then tie in fp64
    "mi300x": dict(fp32_lanes=128, pcie_gen=4),  # the vector engine overtakes
    "h20": dict(tensor_factor="none", fp64_lanes=0.125),
    "mi455x": dict(bus_bits=8192, memory_mts=8000),  # its memory was not known
    "v100-sxm2": {},
}
PRODUCTS = [
    ("h100-sxm", "bf16", 1, 4096, 4097, 4096, 128, 256, 1),
    ("b200", "fp4", 3, 1001, 77, 333, 64, 48, 2),
    ("rtx-4090", "int8", 1, 16, 4096, 4096, 16, 128, 1),
    ("a100-sxm-80gb", "fp64", 8, 2304, 1544, 512, 256, 128, 1),
    ("mi455x", "fp8", 1, 50257, 8192, 768, 256, 256, 1),
    ("v100-sxm2", "fp32", 1, 1, 1, 1, 16, 16, 4),
]
PRODUCT_INPUTS = "gpu dtype batch m n k tile_m tile_n blocks_per_sm".split()
# All are in Excel 2007, LibreOffice and Google Sheets.
COMMON_FUNCTIONS = set("AND COUNT COUNTIF IF INDEX ISNUMBER MAX MIN N NA NOT OR ROUND ROUNDUP ROW "
                       "SUMPRODUCT VLOOKUP".split())
PATH = ("gpu", "dtype", "engine", "accumulator", "sparse")

needs_office = unittest.skipUnless(shutil.which("soffice"), "LibreOffice is not installed")


def settings(gpu):
    return " ".join(f"--set {name}={value}" for name, value in EDITS[gpu].items())


class WorkbookTest(CliTest):
    def written(self, *gpus):
        self.run_cli("workbook -o book.xlsx", *gpus)
        return Workbook(self.folder / "book.xlsx")

    def edited(self):
        book = self.written(*EDITS)
        for row, cells in enumerate(EDITS.values()):
            book.edit("GPUs", row, **cells)
        return book

    def calculated(self, book):
        book.save(self.folder / "edited.xlsx")
        subprocess.run(["soffice", f"-env:UserInstallation=file://{self.folder}/office",
                        "--headless", "--convert-to", "xlsx", "--outdir", "saved", "edited.xlsx"],
                       cwd=self.folder, check=True, capture_output=True, timeout=300)
        return Workbook(self.folder / "saved" / "edited.xlsx")

    def assert_same(self, cells, expected, names=None):
        for name in names or expected:
            if isinstance(cells[name], float) and expected[name] != "":
                self.assertTrue(math.isclose(cells[name], float(expected[name]), rel_tol=2e-9),
                                (name, cells, expected))
            else:
                self.assertEqual(cells[name], expected[name], (name, cells))

    def assert_same_rows(self, cells, expected, key, names=None):
        """A sheet keeps its order of rows whatever is typed, so the program's is no matter."""
        by_key = {tuple(row[name] for name in key): row for row in cells}
        self.assertEqual(len(cells), len(expected))
        for row in expected:
            self.assert_same(by_key[tuple(row[name] for name in key)], row, names)

    def test_stored_results_are_the_programs_for_every_gpu(self):
        book = self.written()
        self.assertEqual(list(book.sheets)[:5], ["GPUs", "Peaks", "Roofline", "GEMM", "Sources"])
        roofs = [row for row in book.rows("Roofline") if row["bandwidth_gb_s"] != ""]
        for cells, command, key in ((book.rows("GPUs"), "show all", ("gpu",)),
                                    (roofs, "roofline all", PATH),
                                    (book.rows("Peaks"), "peak", PATH)):
            expected = self.rows(command)
            self.assertEqual(list(cells[0]), list(expected[0]))
            self.assert_same_rows(cells, expected, key)
        functions = set(re.findall(r"([A-Z.]+)\(", " ".join(book.formulas())))
        self.assertEqual(functions, COMMON_FUNCTIONS)
        self.assertFalse([name for name in book.parts if "vba" in name.lower()])
        self.assertEqual(self.run_cli("peak --format csv --specs book.xlsx").stderr, "")
        self.assertEqual(self.rows("show all --specs book.xlsx"), self.rows("show all"))

    @needs_office
    def test_stored_results_are_what_the_formulas_give(self):
        book = self.written("h100", "dgx-h100", "h100-sxm:1g.10gb", "l4@boost_mhz=900", "mi250x",
                            "h200-sxm@boost_mhz=1000", "p100-sxm2", "rtx-5090", "arc-b580")
        again = self.calculated(book)
        for sheet in book.sheets:
            for cells, expected in zip(again.rows(sheet), book.rows(sheet), strict=True):
                self.assert_same(cells, expected)

    @needs_office
    def test_edits_give_the_figures_of_set(self):
        book = self.edited()
        for row, product in enumerate(PRODUCTS):
            book.edit("GEMM", row, **dict(zip(PRODUCT_INPUTS, product)))
        book.edit("Roofline", 0, intensity=7.5, achieved_tflops=20)
        book = self.calculated(book)
        peaks, roofs = book.rows("Peaks"), book.rows("Roofline")
        for gpu, shown in zip(EDITS, book.rows("GPUs"), strict=True):
            self.assert_same(shown, self.row(f"show {gpu} {settings(gpu)}"), (
                "bandwidth_gb_s", "cuda_cores", "tensor_cores", "l2_gb_s", "pcie_one_way_gb_s"))
            self.assert_same_rows([row for row in peaks if row["gpu"] == gpu],
                                  self.rows(f"peak {gpu} {settings(gpu)}"), PATH,
                                  ("tflops", "clock_mhz", "mac_per_clock"))
            self.assert_same_rows([row for row in roofs if row["gpu"] == gpu],
                                  self.rows(f"roofline {gpu} {settings(gpu)}"), PATH,
                                  ("tflops", "clock_mhz", "bandwidth_gb_s", "ridge_flop_per_byte"))
        self.assert_same(roofs[0], self.row(
            f"roofline h100-sxm {settings('h100-sxm')} --dtype fp64 --intensity 7.5 --achieved 20"))
        self.assertEqual({row["evidence"] for row in peaks if row["gpu"] == "h100-sxm"},
                         {"unverified"})
        self.assertIn("vendor", {row["evidence"] for row in peaks if row["gpu"] == "v100-sxm2"})
        for cells, product in zip(book.rows("GEMM"), PRODUCTS, strict=True):
            expected = self.row("gemm {0} --dtype {1} --batch {2} {3}x{4}x{5} --tile {6}x{7} "
                                "--blocks-per-sm {8} ".format(*product) + settings(product[0]))
            shared = cells.keys() & expected.keys()
            self.assertGreaterEqual(len(shared), 19)
            self.assert_same(cells, expected, shared)
        self.assert_read_back("saved/edited.xlsx")

    def assert_read_back(self, name):
        for gpu in EDITS:
            command = f"roofline {gpu} --columns dtype,engine,tflops,ridge_flop_per_byte"
            self.assertEqual(self.rows(f"{command} --specs {name}"),
                             self.rows(f"{command} {settings(gpu)}"), gpu)

    def test_specs_reads_edits_back_whose_results_are_missing_or_old(self):
        for results in (False, True):
            self.edited().save(self.folder / "edited.xlsx", results)
            self.assert_read_back("edited.xlsx")

    def test_an_emptied_cell_gets_a_note(self):
        book = self.written("rtx-4090")
        book.edit("GPUs", 0, fp32_acc_factor="")
        book.save(self.folder / "edited.xlsx")
        self.assertIn("edited.xlsx:GPUs:2: fp32_acc_factor is empty, so it stays 0.5",
                      self.run_cli("peak rtx-4090 --specs edited.xlsx").stderr)

    @needs_office
    def test_sorting_renaming_and_bad_choices(self):
        self.write("mine.csv", "gpu,like,sms\n=a*,l4,10\n=ab,h100-sxm,20\n")
        book = self.written("--specs", "mine.csv", "=ab", "=a*", "t4", "dgx-b200")
        peaks = book.rows("Peaks")
        self.assertNotIn("=a", " ".join(book.formulas()).replace("=an", ""))
        book.swap_first_rows("GPUs")
        book.edit("GPUs", 2, gpu="my-t4")
        for row, cells in enumerate([dict(gpu="t4"), dict(gpu="my-t4", dtype="fp8"), dict(k=""),
                                     dict(blocks_per_sm=33), dict(gpu="dgx-b200", dtype="fp4")]):
            book.edit("GEMM", row, **{"gpu": "=ab", **cells})
        book = self.calculated(book)
        self.assertEqual([row["gpu"] for row in book.rows("GPUs")][:2], ["=a*", "=ab"])
        for cells, expected in zip(book.rows("Peaks"), peaks, strict=True):
            self.assert_same(cells, dict(expected, gpu=expected["gpu"].replace("t4", "my-t4")))
        self.assertEqual([row["problem"] for row in book.rows("GEMM")][:5],
                         ["no such GPU", "no such type", "needs a size", "fewer blocks", ""])

    @needs_office
    def test_an_emptied_cell_stays_and_a_lost_row_is_no_other_gpus(self):
        book = self.written("h100-sxm", "h200-sxm", "rtx-4090")
        before = book.rows("Peaks")
        book.edit("GPUs", 2, fp32_acc_factor="")
        book.edit("GPUs", 0, gpu="my-h100")
        book.swap_first_rows("GPUs")
        for cells, expected in zip(self.calculated(book).rows("Peaks"), before, strict=True):
            if expected["gpu"] == "h100-sxm":
                self.assertEqual(cells["tflops"], "#N/A")
            else:
                self.assert_same(cells, expected)

    def test_what_a_reader_sees(self):
        book = self.written("h100-sxm", "l4")
        for name in book.sheets:
            self.assertEqual(book.tree(book.sheets[name]).find(".//{*}pane").get("ySplit"), "1")
        gpus = book.tree(book.sheets["GPUs"])
        styles = {cell.get("r"): cell.get("s") for cell in gpus.iterfind(".//{*}c")}
        self.assertNotEqual(styles["D2"], styles["J2"])  # sms and bandwidth_gb_s
        links = {link.get("ref"): link.get("location") for link in gpus.iterfind(".//{*}hyperlink")}
        source = book.rows("Sources")[int(links["A3"].removeprefix("Sources!A")) - 2]
        self.assertEqual((source["gpu"], source["primitive"], source["value"]), ("l4", "sms", 58))
        rules = book.tree(book.sheets["GEMM"]).iterfind(".//{*}dataValidation[@type='list']")
        self.assertEqual([rule.get("sqref") for rule in rules], ["A2:A7", "B2:B7"])
        chart = book.tree("xl/charts/chart1.xml")
        self.assertEqual([base.get("val")
                         for base in chart.iterfind(".//{*}logBase")], ["10", "10"])
        roof = [round(float(value.text), 1)
                for value in chart.find(".//{*}yVal").iterfind(".//{*}v")]
        self.assertEqual(roof, [3.4, 989.4, 989.4])

    def test_refusals_leave_no_file(self):
        self.assert_refused("workbook l4", "needs -o")
        self.assert_refused("workbook l4 -o book.csv", "ends in .xlsx")
        self.assert_refused("workbook l44 -o book.xlsx", "l4")
        self.write("many.csv", "gpu,like\n" + "".join(f"g{i},l4\n" for i in range(1000)))
        self.assert_refused("workbook --specs many.csv -o book.xlsx", "at most 1000 GPUs")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["many.csv"])
        self.written("l4")
        self.assert_refused("workbook l4 --specs book.xlsx -o book.xlsx", "replace an input")
