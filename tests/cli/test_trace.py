"""trace: reading, joining and summing, the work of operators by arithmetic, and projections."""
import gzip
import json
import statistics

from harness import FIXTURES, SHARED, CliTest, needs_shared, read_csv
from traces import Trace, scalar, tensor

TRACES = FIXTURES / "traces"
WHOLE = TRACES / "whole.gemma-prefill.json.gz"
ON_GPU = "kernel", "gpu_memcpy", "gpu_memset"


def product(side=4096, dtype="c10::BFloat16", n=None, **options):
    return Trace().call("aten::mm", tensor(side, side, dtype=dtype),
                        tensor(side, n or side, dtype=dtype), **{"kernel": "gemm", **options})


class TraceTest(CliTest):
    def answer(self, trace, options=""):
        return self.rows("trace - " + options, input=trace.text())

    def test_every_view_adds_up_to_the_traces_own_total(self):
        events = json.loads(gzip.decompress(WHOLE.read_bytes()))["traceEvents"]
        total_us = sum(event["dur"] for event in events if event.get("cat") in ON_GPU)
        for view in "operator", "shape", "kernel", "kind", "file", "total":
            rows = self.rows("trace", WHOLE, "--by", view, "--on", "h100-sxm")
            for column in "time_us", "projected_us":
                self.assertAlmostEqual(sum(float(row[column]) for row in rows), total_us, 2)
            # The products of four layers and the head, for 4096 tokens, are nearly all the work.
            weights = 4 * 2048 * (2 * 2048 + 2 * 256 + 3 * 16384) + 2048 * 256000
            self.assertAlmostEqual(sum(float(row["flops"] or 0) for row in rows)
                                   / (2 * 4096 * weights), 1, delta=0.02)

    def test_models_that_no_fit_saw(self):
        totals = {(row["model"], row["gpu"]): float(row["time_us"])
                  for row in read_csv(TRACES / "totals.csv")}
        expected_pct, projected_pct = [], []
        for model in {model for model, _ in totals}:
            row = self.row("trace --by total --on h200-sxm", TRACES / f"{model}.json.gz")
            self.assertAlmostEqual(float(row["time_us"]), totals[model, "h100-sxm"], 2)
            self.assertGreaterEqual(float(row["modelled_pct"]), 90, model)
            expected_pct.append(100 * abs(float(row["expected_us"]) / float(row["time_us"]) - 1))
            if (model, "h200-sxm") in totals:
                projected_pct.append(
                    100 * abs(float(row["projected_us"]) / totals[model, "h200-sxm"] - 1))
        self.assertLess(statistics.mean(expected_pct), 15)
        self.assertLess(statistics.mean(projected_pct), 3)

    @needs_shared("measured/traces")
    def test_each_card_is_recognised(self):
        for path in SHARED.glob("measured/traces/*.json.gz"):
            self.assert_cells(self.row("trace --by total", path), gpu=path.name[:8])

    def test_the_work_of_operators(self):
        heads, pairs = tensor(2, 8, 100, 64), 2 * 8 * 5050
        image, filters = tensor(4, 16, 10, 20), tensor(32, 16, 1, 3)
        lists = [scalar(value) for value in ([0, 1], [1, 2], [1, 1], 1)]
        for name, inputs, flops, size in (
                ("addmm", [tensor(30), tensor(10, 20), tensor(20, 30)], 12000, 2 * 1130),
                ("bmm", [tensor(3, 10, 20), tensor(3, 20, 30)], 36000, 6 * 1100),
                ("_grouped_mm", [tensor(64, 16), tensor(4, 16, 8), tensor(4, dtype="int")],
                 2 * 64 * 16 * 8, 2 * (1024 + 512 + 512)),
                ("_cudnn_attention_forward", [heads] * 3 + [scalar("0."), scalar(True)],
                 4 * pairs * 64, 4 * 2 * 102400),
                ("cudnn_convolution", [image, filters, *lists], 2 * 4 * 100 * 32 * 48,
                 2 * (12800 + 1536 + 4 * 32 * 100)),
                ("add", [tensor(10, 1), tensor(1, 20, dtype="float")], 200, 20 + 80 + 800),
                ("mul", [tensor(10, 20), tensor(10, 20, strides=[0, 1])], 200, 400 + 40 + 400),
                ("copy_", [tensor(100, dtype="float"), tensor(100)], 0, 600),
                ("sum", [tensor(10, 20), scalar([0])], 200, 400 + 40),
                ("index_select", [tensor(9999, 64), scalar(0), tensor(5, dtype="long int")],
                 0, 2 * 640 + 40)):
            with self.subTest(name):
                self.assert_cells(*self.answer(Trace().call("aten::" + name, *inputs)),
                                  flops=flops, bytes=size, modelled_pct=100)

    def test_the_floor_and_the_roof(self):
        self.assert_cells(*self.answer(product(time_us=200)), floor_us=138.9, roof_pct=69.5,
                          bound="compute")

    def test_no_recorded_time_enters_the_expected_one(self):
        fast, slow = (self.answer(product(time_us=time_us))[0] for time_us in (1, 9999))
        self.assertEqual(fast["expected_us"], slow["expected_us"])

    def test_an_unknown_operator_keeps_its_time(self):
        trace = product(time_us=300).call("mine::magic", tensor(8), kernel="magic")
        self.assert_cells(self.answer(trace)[1], operator="mine::magic", time_us=100,
                          expected_us="")
        self.assert_cells(*self.answer(trace, "--by total"), time_us=400, modelled_pct=75)

    def test_idle_time_lies_between_kernels_of_any_stream(self):
        trace = Trace().call("a").call("b", gap_us=-60).call("c", gap_us=25)
        self.assert_cells(*self.answer(trace, "--by total"), time_us=300, idle_us=25)

    def test_a_kernel_finds_its_operator_by_either_id(self):
        for change in ({"External id": None}, {"External id": 77}, {"correlation": None}):
            trace = product()
            trace.events[2]["args"].update(change)
            trace.event("cpu_op", "aten::linear", 9, 20, {"External id": 2})
            trace.event("cpu_op", "other", 500, 20, {"External id": 77})
            self.assert_cells(*self.answer(trace), operator="aten::mm")

    def test_any_order_of_keys_and_any_packing(self):
        trace = product()
        self.write("a.json", "\ufeff" + trace.text(sort_keys=True, indent=1).replace("\n", "\r\n"))
        self.write("b", gzip.compress(trace.text().encode()))
        self.assertEqual(self.rows("trace a.json"), self.answer(trace))
        self.assertEqual(self.rows("trace b"), self.answer(trace))

    def test_ranks_are_summed_and_collectives_use_the_links(self):
        facts = {"Collective name": "allreduce", "In msg nelems": 1 << 28, "dtype": "Float",
                 "Out msg nelems": 1 << 28, "Group size": 8}
        for rank, time_us in (0, 5000), (1, 20000):
            self.write(f"{rank}.json", Trace("NVIDIA A100-SXM4-80GB").call(
                "nccl:all_reduce", kernel="ncclDevKernel", time_us=time_us, **facts).text())
        self.assert_cells(self.row("trace 0.json 1.json --by total"), time_us=25000, calls=2,
                          floor_us=round(2 * 1.75 * 2 ** 30 / 300e3, 1), bound="link")
        self.assertEqual([row["cause"] for row in self.rows("trace 0.json 1.json --by file")],
                         ["", "waiting for other ranks"])

    def test_causes(self):
        tiny = Trace()
        for _ in range(9):
            tiny.call("aten::neg", tensor(8), time_us=2)
        for trace, cause in (
                (product(dtype="float", time_us=2800), "fp32 without tensor cores"),
                (product(dtype="float", time_us=400, kernel="sm90_xmma_gemm_tf32"), ""),
                (product(n=4097, time_us=900), "a misaligned size"),
                (product(time_us=900), "slower than expected"),
                (tiny, "many tiny launches"),
                (product(time_us=180).call("aten::neg", tensor(8), gap_us=999),
                 "the host as the limit"),
                (Trace().call("aten::copy_", category="gpu_memcpy", bytes=1 << 24, time_us=3000,
                              kernel="Memcpy HtoD (Pageable -> Device)"), "pageable host memory")):
            self.assert_cells(*self.answer(trace, "--by total"), cause=cause)
            self.assertIn(cause, self.text("trace -", input=trace.text()))

    def test_a_poor_last_wave(self):
        # 42 tiles of 128x128 need two waves on 40 SMs.
        trace = Trace("Tesla T4").call("aten::mm", tensor(768, 4096, dtype="c10::Half"),
                                       tensor(4096, 896, dtype="c10::Half"), time_us=150)
        self.assert_cells(*self.answer(trace), cause="a poor last wave")

    def test_a_projection_follows_what_limits_each_operator(self):
        trace = product(time_us=180).call("aten::neg", tensor(1 << 28), time_us=360)
        memory, math = self.answer(trace, "--on h100-sxm@memory_mts=2619")
        self.assertAlmostEqual(float(memory["projected_us"]) / 360, 2, delta=0.1)
        self.assertLess(float(math["projected_us"]) / 180, 1.3)

    def test_targets_are_ranked_by_time_or_by_cost(self):
        self.write("p.csv", "gpu,price_per_hour\nb200,36\nl40s,0.36\n")
        trace = product(time_us=180)
        self.assertEqual([row["on"] for row in self.answer(trace, "--on l40s,t4,b200")],
                         ["b200", "l40s", "t4"])
        rows = self.answer(trace, "--on t4,b200,l40s --by total --prices p.csv")
        self.assertEqual([row["on"] for row in rows], ["l40s", "b200", "t4"])
        self.assertAlmostEqual(float(rows[1]["cost_per_1000_runs"]),
                               float(rows[1]["projected_us"]) * 1e-5)
        self.assertIn("lacks bf16", self.text("trace - --on t4", input=trace.text()))

    def test_traces_without_shapes_still_project(self):
        # The same steps on an H200.
        for name, h200_us in ("no-shapes", 1876), ("graph", 1538):
            path = TRACES / f"whole.{name}.json.gz"
            row = self.row("trace --by total --on h200-sxm", path)
            self.assertAlmostEqual(float(row["projected_us"]) / h200_us, 1, delta=0.1)
            text = " ".join(self.text("trace --on h200-sxm", path).split())
            self.assertIn("record_shapes=True", text)
            self.assertIn("scaling alone", text)

    def test_an_unknown_gpu_has_totals_alone(self):
        trace = product()
        trace.device = "Mystery 9000"
        self.assert_cells(*self.answer(trace), time_us=100, floor_us="")
        self.assert_cells(*self.answer(trace, "--gpu h100-sxm"), floor_us=138.9)
        self.assert_refused("trace - --on l4", "Mystery 9000", "--gpu", input=trace.text())

    def test_other_files_are_refused(self):
        text, host_only = product().text(indent=1), product()
        del host_only.events[2]
        for content, *causes in ((text[:900], f"t:{text[:900].count(chr(10)) + 1}:", "cut off"),
                                 (gzip.compress(text.encode())[:-30], "cut off"),
                                 (host_only.text(), "no GPU kernels", "ProfilerActivity.CUDA"),
                                 ('{"hidden_size": 8}', "no trace"), ("", "empty"),
                                 ("\n\nm,n,k", "t:3:", "not JSON"), ("[" * 99, "limit of 64"),
                                 (product(time_us=-1).text(), "ts or dur")):
            self.write("t", content)
            self.assert_refused("trace t", *causes)

    def test_names_stay_text(self):
        text = Trace().call("<b>\x1b[2J", tensor(8), time_us=2).call("aten::neg", tensor(8)).text()
        self.assertNotIn("\x1b", self.text("trace - --plot", input=text))
        self.assertNotIn("<b>", self.text("trace - --format html", input=text))

    def test_dots_are_sized_by_time(self):
        trace = product(time_us=900).call("aten::neg", tensor(1 << 26), time_us=100)
        self.run_cli("trace - --svg p.svg", input=trace.text())
        for radius in 36 * 0.9 ** 0.5, 36 * 0.1 ** 0.5:
            self.assertIn(f'r="{radius:.1f}"', (self.folder / "p.svg").read_text())

    def test_a_collective_that_computing_hides_costs_nothing(self):
        for gap_us, cause in (-180, ""), (0, "communication that no computing hides"):
            trace = product(time_us=180).call("x", kernel="ncclDevKernel", gap_us=gap_us)
            row, = self.answer(trace, "--by total --on h100-sxm@sms=66")
            self.assert_cells(row, cause=cause)
            self.assertAlmostEqual(float(row["projected_us"]) - float(row["projected_wall_us"]),
                                   100 if gap_us else 0, delta=0.01)

    def test_what_a_trace_does_not_tell_is_not_modelled(self):
        across = {"Collective name": "allreduce", "In msg nelems": 9, "dtype": "Float",
                  "Group size": 64}
        old = Trace().call("aten::cudnn_convolution", tensor(1, 8, 9, 9), tensor(8, 8, 3, 3))
        del old.events[0]["args"]["Concrete Inputs"]
        for trace in old, Trace().call("x", kernel="ncclDevKernel", **across):
            self.assert_cells(*self.answer(trace), modelled_pct=0)
        self.assert_cells(*self.answer(trace, "--gpu dgx-h100"), modelled_pct=100,
                          operator="nccl:allreduce")

    def test_a_crippled_type_gives_way_to_fp32(self):
        # 137 GFLOP at a P40's 11.8 TFLOPS; its fp16 has a 64th of that.
        self.assertLess(float(self.answer(product(time_us=180), "--on p40")[0]["projected_us"]),
                        3 * 11680)

    def test_each_gpu_of_a_file_idles_while_another_works(self):
        trace = Trace().call("lost", time_us=0).call("a", gap_us=999).call("b", device=1)
        self.assert_cells(*self.answer(trace, "--by total"), time_us=200, idle_us=200)

    def test_the_count_of_sms_tells_cards_of_one_name_apart(self):
        text = product().text().replace('"NVIDIA H100 80GB HBM3"',
                                        '"AMD Instinct MI250X/MI250", "numSms": 110')
        self.assert_cells(self.row("trace -", input=text), gpu="mi250x-gcd")

    def test_every_view_fits_a_terminal(self):
        for view in "operator", "shape", "kernel", "kind", "total":
            text = self.text("trace", WHOLE, "--by", view)
            self.assertLessEqual(max(map(len, text.splitlines())), 80, view)
