"""What plots draw. test_pages.py checks in a browser that their labels stay clear."""
import math
import re
import xml.etree.ElementTree as xml

from harness import CliTest


class PlotsTest(CliTest):
    def draw(self, command):
        self.notes = self.run_cli(command + " --svg plot.svg").stderr
        self.svg = xml.parse(self.folder / "plot.svg").getroot()
        self.texts = {node.text: node for node in self.svg.iterfind(".//{*}text")}

    def lines(self):
        """The solid ones, in pixels."""
        paths = [path.get("d") for path in self.svg.iterfind(".//{*}path[@stroke-width='2.2']")]
        return [[tuple(map(float, corner.split())) for corner in re.split("[ML]", path)[1:]]
                for path in paths if "L" in path]

    def assert_only_treads_and_risers(self, line):
        for start, end in zip(line, line[1:]):
            self.assertTrue(start[0] == end[0] or start[1] == end[1], (start, end))

    def test_risers_are_upright_where_a_wave_begins(self):
        # 32 rows of tiles on 132 SMs: the 5th, 9th and 13th column of 256 each begin a wave.
        self.draw("gemm h100-sxm 4096x300:4000:370x4096 --tile 128x256")
        (line,) = self.lines()
        self.assert_only_treads_and_risers(line)
        per_pixel = (4000 - 300) / (line[-1][0] - line[0][0])
        risers = [300 + (start[0] - line[0][0]) * per_pixel
                  for start, end in zip(line, line[1:]) if start[1] != end[1]]
        for riser, expected in zip(risers, (1024, 2048, 3072), strict=True):
            self.assertAlmostEqual(riser, expected, delta=1)

    def test_an_intensity_is_marked_on_its_roof(self):
        self.draw("roofline h100-sxm --dtype bf16 --intensity 100")
        self.assertIn("335.2 at 100", self.texts)  # 100 FLOP per byte x 3352 GB/s
        ((start, ridge, _),) = self.lines()
        (sign,) = [path.get("d") for path in self.svg.iterfind(".//{*}path[@fill='currentColor']")]
        x, top = map(float, re.match(r"M(\S+) ([\d.]+)", sign).groups())
        share = math.log(100) / math.log(295.15)
        self.assertAlmostEqual(x, start[0] + share * (ridge[0] - start[0]), delta=0.3)
        self.assertAlmostEqual(top + 6, start[1] + share * (ridge[1] - start[1]), delta=0.3)
        self.assertIn("a 335.2 at 100", self.text(
            "roofline h100-sxm --dtype bf16 --intensity 100 --plot"))

    def test_occupancy_has_a_panel_for_each_size(self):
        self.draw("occupancy h100-sxm --threads 256 --regs 72")
        self.assertLessEqual({"Threads per block", "Registers per thread",
                             "Shared memory per block, KiB"}, self.texts.keys())
        self.assertEqual(len(self.lines()), 3)
        for line in self.lines():
            self.assert_only_treads_and_risers(line)
        self.draw("occupancy h100-sxm --threads 256 --by regs")
        self.assertEqual(len(self.lines()), 1)

    def test_a_log_axis_tells_of_what_it_cannot_show(self):
        # A single product of two fp16 numbers is exact in fp32.
        command = "mma error hopper --in fp16 --acc fp32 -k 1,64,256"
        self.assert_cells(self.rows(command)[0], error=0)
        self.draw(command)
        self.assertIn("1 point is not drawn", self.notes)
        self.assertIn("1 point is not drawn", " ".join(self.texts))

    def test_compare_draws_bars_to_scale(self):
        self.draw("compare a100-sxm-80gb h100-sxm --dtype bf16,fp8")
        widths = [float(bar.get("width")) for bar in self.svg.iterfind(".//{*}rect[@x]")]
        self.assertAlmostEqual(widths[1] / widths[0], 989.4 / 311.9, 2)
        self.assertEqual(widths[2], 0)
        self.assertLessEqual({"989.4 (3.17x)", "none known",
                             "Memory bandwidth, GB/s"}, self.texts.keys())
        self.assertRegex(self.text("compare a100-sxm-80gb h100-sxm --plot"),
                         r"h100-sxm +#{32} 989\.4 \(3\.17x\)")
        self.assert_refused("compare all --plot", "at most 24")
