"""Ridges, attainable rates, shares of peak, and their plots."""
import xml.etree.ElementTree as ElementTree

from harness import CliTest


class RooflineTest(CliTest):
    def test_ridge_is_peak_over_bandwidth(self):
        row = self.row("roofline h100-sxm --dtype bf16")
        peak_flops = 132 * 4 * 512 * 2 * 1830e6
        self.assertAlmostEqual(float(row["ridge_flop_per_byte"]), peak_flops / (640 * 5238e6), 6)
        self.assert_cells(self.row("roofline v100-sxm2 --dtype fp16"), ridge_flop_per_byte=139.5)

    def test_links_count_one_direction(self):
        rows = self.rows("roofline a100-sxm-80gb --dtype bf16 --level all")
        self.assertEqual([(row["level"], round(float(row["bandwidth_gb_s"]), 1)) for row in rows],
                         [("dram", 2039), ("l2", 7219.2), ("nvlink", 300), ("pcie", 31.5)])
        self.assert_cells(self.row("roofline mi300x --dtype bf16 --level link"), level="xgmi")

    def test_an_unknown_bandwidth_is_said_to_be_so(self):
        self.assert_refused("roofline mi455x", "no memory bandwidth is known")
        self.assert_refused("roofline rtx-4090 --level nvlink", "no link bandwidth")

    def test_attainable_rate_on_each_side_of_the_ridge(self):
        low, high = self.rows("roofline h100-sxm --dtype bf16 --intensity 100,1000")
        self.assert_cells(low, attainable_tflops=335.232, bound="memory")
        self.assert_cells(high, attainable_tflops=989.4, bound="compute")
        self.assertEqual(len(self.rows("roofline l4 --dtype fp8 --intensity 0.1:0.3:0.1")), 3)

    def test_share_of_peak_is_against_the_dense_figure(self):
        self.assert_cells(self.row("roofline h200-sxm --dtype bf16 --achieved 420"),
                          peak_pct=42.45, likely_cause="")

    def test_a_share_above_100_gets_its_likely_cause(self):
        for command, cause in {
            "h100-sxm --dtype bf16 --achieved 1979": "2:4 sparsity",
            "a100-sxm-80gb --dtype bf16 --achieved 312": "rounded up",
            "rtx-4090 --dtype fp16 --achieved 300": "accumulates in fp16",
            "h100-sxm --dtype fp32 --achieved 400": "ran in tf32",
            "rtx-4090 --dtype bf16 --achieved 170": "2594 MHz",
            "h100-pcie --dtype bf16 --achieved 900": "the card is h100-sxm",
            "h100-sxm --dtype bf16 --achieved 5000": "6 or more GPUs",
            "h100-sxm --dtype bf16 --achieved 500 --intensity 10": "cache",
        }.items():
            with self.subTest(command):
                self.assertIn(cause, self.row("roofline " + command)["likely_cause"])

    def test_plots_label_every_ridge(self):
        text = self.text("roofline v100-sxm2 t4 --dtype fp16 --plot --svg roofs.svg")
        svg = ElementTree.parse(self.folder / "roofs.svg").getroot()
        labels = [node.text for node in svg.iterfind(".//{*}text")]
        for label in ("v100-sxm2 ridge 139.5", "t4 ridge 203.5"):
            self.assertIn(label, text)
            self.assertIn(label, labels)
        self.assertIn("prefers-color-scheme: dark", svg.find("{*}style").text)
        self.assert_refused("roofline all --dtype fp32 --plot", "at most 24 lines")

    def test_the_floor_of_any_work(self):
        for work, floor_us, bound in (("--flops 1e12 --bytes 1e9", 1e12 / 989.43e6, "compute"),
                                      ("--flops 1e9 --bytes 1G", 2 ** 30 / 3352320, "memory")):
            self.assert_cells(self.row("roofline h100-sxm --dtype bf16 " + work),
                              floor_us=round(floor_us, 1), bound=bound)

    def test_shared_memory_as_the_level(self):
        # 32 banks of 4 bytes in each SM.
        self.assert_cells(self.row("roofline h100-sxm --dtype fp32 --level shared"),
                          bandwidth_gb_s=round(132 * 128 * 1.98, 1))
