"""Rows written as a workbook, and workbooks read wherever a table is."""
import csv
import io
import json
import os
import resource

from harness import CliTest
from samples import COUNTED, export
from xlsx import Workbook

SHAPES = [["m", "n", "k"], [8, 16, 32]]


def typed(cell):
    try:
        return float(cell.replace(",", ""))
    except ValueError:
        return cell


class XlsxTest(CliTest):
    def sheets(self, **tables):
        """Each starts at B2."""
        self.make("in.xlsx", tables)

    def test_cells_are_typed_as_in_json(self):
        for command in ("list", "show h100 dgx-b200", "peak", "compare l4 t4", "audit --gpu l4",
                        "gemm h100-sxm 4096x4097:4100x4099", "llm l40s qwen3-8b", "mma list",
                        "occupancy l4 --threads 64", "peak --where tflops<0"):
            self.run_cli(command + " -o out.xlsx", status=(0, 1))
            book = Workbook(self.folder / "out.xlsx")
            objects = json.loads(self.text(command + " --format json", status=(0, 1)))
            self.assertEqual(book.formulas(), [])
            for cells, row in zip(book.rows(next(iter(book.sheets))), objects, strict=True):
                self.assertEqual(list(cells), list(row))
                for name, value in row.items():
                    if type(value) in (int, float):
                        self.assertAlmostEqual(cells[name], value, delta=1e-9 * abs(value))
                    else:
                        self.assertEqual(cells[name], {None: "", True: "yes", False: "no"}.get(
                            value, value), (command, name))

    def test_users_text_stays_text_there_and_back(self):
        texts = ["=1+1", "+cmd|' /C calc'!A0", "@SUM(A1)", "-2+3", "<r>&amp;</r>", "a\x1bb", "007",
                 "_x0041_", "größe", "'quoted"]
        self.write("in.csv", "m,n,k,text,serial\n" + "".join(
            f"1,2,3,{text},12345678901234567891\n" for text in texts))
        self.run_cli("gemm l4 --shapes in.csv -o out.xlsx")
        book = Workbook(self.folder / "out.xlsx")
        self.assertEqual(book.formulas(), [])
        spelled = {"a\x1bb": "a_x001B_b", "_x0041_": "_x005F_x0041_"}
        self.assertEqual([row["text"] for row in book.rows("gemm")],
                         [spelled.get(text, text) for text in texts])
        self.assertEqual(book.rows("gemm")[0]["serial"], "12345678901234567891")
        columns = "--columns m,floor_us,text,serial"
        self.assertEqual(self.rows(f"gemm --shapes out.xlsx {columns}"),
                         self.rows(f"gemm l4 --shapes in.csv {columns}"))

    def test_a_workbook_goes_down_a_pipe_with_its_notes(self):
        with open(self.folder / "piped", "wb") as file:
            self.run_cli("show l4@power_w=9 --format xlsx", stdout=file)
        notes = [text for row in Workbook(self.folder / "piped").rows("Notes")
                 for text in row.values()]
        self.assertEqual(notes[0], "gpucalc show l4@power_w=9 --format xlsx")
        self.assertIn("power_w changes no rate", notes[1])
        with open(self.folder / "piped", "rb") as file:
            self.assert_cells(self.row("show l4@power_w=9 --specs -", stdin=file), sms=58)

    def test_failures_leave_no_file(self):
        self.assert_refused("gemm l4 1:2000000x8x8 -o out.xlsx", "at most 1048575 rows")
        self.assert_refused("peak l4 -o out.ods", ".xlsx only")
        self.assert_refused("gemm l4 --shapes - -o out.xlsx", "row 2", "32767 characters",
                            input="m,n,k,text\n1,1,1," + "x" * 40000)
        # The packed workbook is below this size, but its temporary files are not.
        self.assert_refused("peak -o out.xlsx", "temporary files", preexec_fn=lambda:
                            resource.setrlimit(resource.RLIMIT_FSIZE, (400000, 400000)))
        primary, terminal = os.openpty()
        self.assert_refused("peak l4 --format xlsx", "terminal", stdout=terminal)
        os.close(primary)
        os.close(terminal)
        self.assertEqual(os.listdir(self.folder), [])

    def test_every_reader_of_tables_takes_a_sheet(self):
        self.write("b.csv", "1\n0.1\n")
        profile = export(*COUNTED).split("line\n")[1]
        for command, text in {
                "peak mine --specs": "gpu,like,boost_mhz\nmine,l4,1234.5\n",
                "gemm --shapes": "gpu,m,n,k,time_us\nl4,512,512,512,12.345\n",
                "occupancy --columns kernel,occupancy_pct --kernels":
                "kernel,cc,threads,regs,smem\nk,9.0,256,64,0\n",
                "llm l40s qwen3-8b --prices": "gpu,price_per_hour\nl40s,1.125\n",
                "gemm l4 8x8x8 --calibration":
                "version,gpu,timing,constant,value\n1,l4,kernel,kernel_fixed_us,9.5\n",
                "audit --columns gpu,claimed,verdict":
                "gpu,metric,value,unit\nl4,fp32,30.3,TFLOPS\n",
                "profile --columns name,time_us,tflops,roof_pct": profile}.items():
            self.write("in.csv", text)
            self.sheets(Notes=["Our figures, from May."], Data=["A title", []] + [
                [typed(cell) for cell in row] for row in csv.reader(io.StringIO(text))])
            self.assertEqual(self.rows(command, "in.xlsx"), self.rows(command, "in.csv"), command)
        self.sheets(A=[[0.30000000000000004, 2], [1e-300, "1,5"]])
        self.run_cli("mma gemm a100-sxm-80gb in.xlsx b.csv --in fp64 -o d.csv")
        self.assertEqual((self.folder / "d.csv").read_text().split(), ["0.5", repr(1.5 * 0.1)])

    def test_cells_as_people_fill_them(self):
        self.sheets(Runs=[["Our runs", "<", "<"], ["GPU", "m", "n", "k", "time\nus", "day"],
                          ["l4", [4096, "#,##0"], "4,096", 8, [1.234, "0.0"],
                           [46000, "yyyy-mm-dd"]],
                          ["^", 1, 2, 3, "1,5", [46000.5, "m/d/yy h:mm"]]])
        rows = self.rows("gemm t4 --shapes in.xlsx --columns gpu,m,n,day")
        self.assertEqual([list(row.values()) for row in rows], [
            ["l4", "4096", "4096", "2025-12-09"], ["l4", "1", "2", "2025-12-09 12:00:00"]])
        self.assertEqual([row["time_us"]
                         for row in self.rows("gemm --shapes in.xlsx")], ["1.234", "1.5"])
        for cell, cause in (("1,234", "ambiguous"), ("=2*8", "no result until"),
                            ("#DIV/0!", "not a number")):
            self.sheets(Runs=[["m", "n", "k", "time_us"], [1, 1, 1, 2.5], [1, 1, 1, cell]])
            self.assert_refused("gemm l4 --shapes in.xlsx",
                                "in.xlsx:Runs:4: column 'time_us'", cause)

    def test_the_choice_of_a_sheet_is_never_a_guess(self):
        self.sheets(Old=SHAPES, New=[["m", "n", "k"], [64, 64, 64]])
        self.assert_refused("gemm l4 --shapes in.xlsx",
                            "each of the sheets 'Old', 'New'", "in.xlsx:Old")
        self.assert_cells(self.row("gemm l4 --shapes in.xlsx:new"), m=64)
        self.assert_refused("gemm l4 --shapes in.xlsx:Newer",
                            "no sheet 'Newer'; it has: 'Old', 'New'")
        self.assert_refused("peak --specs in.xlsx", "none of the sheets")
        self.assert_refused("gemm l4 --shapes in.xlsx:Old -o in.xlsx --format csv",
                            "replace an input")
        self.sheets(Only=[["m", "n"], [1, 2]])
        self.assert_refused("gemm l4 --shapes in.xlsx",
                            "in.xlsx:Only:2: the header has no column 'k'")
        self.write("cut.xlsx", (self.folder / "in.xlsx").read_bytes()[:900])
        self.assert_refused("gemm l4 --shapes cut.xlsx", "cut short")
