"""op: work and floors by arithmetic, and how predictions must move."""
from harness import FIXTURES, CliTest

LLAMA = "op attention h100-sxm --heads 32 --kv-heads 8 --head-dim 128 "
MIXTRAL = "op moe h100-sxm --hidden 4096 --expert-size 14336 --experts 8 --experts-per-token 2 "
EXPERT_BYTES = 3 * 4096 * 14336 * 2
SWEEPS = (
    "attention {} --heads 16 --kv-heads 2 --head-dim 64,256 --q-len 1,77 --kv-len 77,64K --causal",
    "conv {} --batch 1,64 --channels 3,256 --height 56 --filters 64 --size 1,7 --stride 1,2",
    "elementwise {} --op add,softmax,sum,transpose --rows 1,64K --cols 1,100K",
    "moe {} --tokens 1,9999 --hidden 1024 --expert-size 512 --experts 64 --experts-per-token 4",
)


class OpTest(CliTest):
    def times_us(self, command):
        return [float(row["predicted_us"]) for row in self.rows(command)]

    def test_attention_counts_the_pairs_that_the_mask_leaves(self):
        for options, pairs in (("--q-len 100", 100 * 100), ("--q-len 100 --causal", 5050),
                               ("--q-len 2 --kv-len 100 --causal", 99 + 100),
                               ("--q-len 100 --window 10", 55 + 90 * 10),
                               ("--q-len 100 --pass backward", 25000)):
            self.assert_cells(self.row(LLAMA + options), flops=4 * 32 * 128 * pairs)

    def test_decode_reads_the_cache_once(self):
        for options, cache in ("", 2 * 8192), ("--kv-dtype fp8", 8192), ("--window 128", 2 * 128):
            size = 64 * (2 * 8 * 128 * cache + 2 * 32 * 128 * 2)
            self.assert_cells(self.row(LLAMA + "--batch 64 --q-len 1 --kv-len 8K " + options),
                              bytes=size, bound="memory", floor_us=round(size / 3352320, 2))

    def test_the_best_kernel_is_no_slower_than_a_named_one(self):
        best, *named = self.times_us(LLAMA + "--q-len 4K --causal --kernel best,flash2,cudnn")
        self.assertLessEqual(best, min(named))

    def test_a_convolution(self):
        stem = "op conv h100-sxm --channels 3 --height 224 --filters 64 --size 7 --stride 2 --pad 3"
        forward, backward = self.rows(stem, "--pass", "forward,backward")
        flops = 2 * 112 * 112 * 64 * 49 * 3
        self.assert_cells(forward, flops=flops,
                          bytes=2 * (224 * 224 * 3 + 64 * 49 * 3 + 112 * 112 * 64))
        self.assert_cells(backward, flops=2 * flops)
        self.assert_cells(self.row("op conv t4 --dtype fp16 --channels 32 --height 10 --width 12 "
                                   "--filters 32 --size 3 --groups 32"),
                          flops=2 * 8 * 10 * 32 * 9, kernel_family="depthwise")

    def test_elementwise_bytes(self):
        rows = self.rows("op elementwise l4 --op add,gelu,sum,layer-norm --rows 10 --cols 100")
        self.assertEqual([int(row["bytes"]) for row in rows], [6000, 4000, 2020, 4400])

    def test_experts_read_the_weights_that_tokens_reach(self):
        for options, experts, tokens in (("--tokens 1", 2, 1), ("--tokens 4096", 8, 4096),
                                         ("--tokens 2 --routing balanced", 4, 2)):
            self.assert_cells(self.row(MIXTRAL + options), flops=tokens * 2 * EXPERT_BYTES,
                              bytes=experts * EXPERT_BYTES + tokens * 2 * 8192)

    def test_uneven_routing_burdens_the_busiest_gpu(self):
        times = self.times_us(MIXTRAL + "--tokens 8K --ep 8 --routing balanced,uniform,"
                              "power-law-1.2")
        self.assertTrue(times[0] < times[1] < times[2], times)

    def test_a_collective_is_bound_by_its_link(self):
        # NVLink carries 300 GB/s each way, and a ring sends 7/8 of the buffer, or twice that.
        for name, passes in ("all_reduce", 1.75), ("all_gather", 0.875), ("all_to_all", 0.875):
            row = self.row(f"op collective a100-sxm-80gb --op {name} --gpus 8 --bytes 1G")
            self.assert_cells(row, bound="link", floor_us=round(passes * 2 ** 30 / 300e3, 1))
        inside, across = self.times_us(
            "op collective dgx-h100 --op all_to_all --gpus 8,64 --bytes 1G")
        self.assertGreater(across, 4 * inside)

    def test_a_cold_time_is_never_below_the_floor(self):
        for sweep in SWEEPS:
            rows = self.rows("op " + sweep.format("all --dtype fp16"))
            self.assertGreater(len(rows), 150)
            for row in rows:
                self.assertGreaterEqual(float(row["predicted_us"]), float(row["floor_us"]), row)

    def test_a_weaker_card_is_never_much_faster(self):
        for sweep in SWEEPS:
            for change in "power_w=300", "memory_mts=2000":
                for weaker, stock in zip(self.times_us("op " + sweep.format("h100-sxm@" + change)),
                                         self.times_us("op " + sweep.format("h100-sxm"))):
                    self.assertGreater(weaker, 0.98 * stock, (sweep, change))

    def test_exponentials_limit_small_heads(self):
        command = "op attention h100-sxm h100-sxm@sfu_units=1 --heads 32 --head-dim 64 --q-len 8K"
        stock, fewer = self.times_us(command + " --kernel cudnn")
        self.assertGreater(fewer, 1.2 * stock)

    def test_impossible_work_is_refused(self):
        for command, cause in (
                (LLAMA + "--q-len 9 --kv-len 8 --causal", "must include"),
                ("op attention l4 --heads 7 --kv-heads 2 --head-dim 64 --q-len 8", "7 heads"),
                ("op attention l4 --heads 8 --q-len 8", "--head-dim"),
                ("op conv l4 --channels 6 --height 8 --filters 8 --size 3 --groups 4", "4 groups"),
                ("op conv l4 --channels 8 --height 2 --filters 8 --size 3", "larger than"),
                ("op elementwise l4 --op sofmax --rows 1 --cols 1", "softmax"),
                (MIXTRAL + "--tokens 1 --ep 3", "does not divide")):
            self.assert_refused(command, cause)

    def test_a_file_gives_what_options_give(self):
        self.write("s.csv", "Layer;Heads;KV Heads;Head Dim;Q Len;Causal\n\na;32;8;128;512;yes\n")
        self.assert_cells(self.row("op attention h100-sxm --shapes s.csv"), Layer="a",
                          predicted_us=self.row(LLAMA + "--q-len 512 --causal")["predicted_us"])
        self.write("s.csv", "op,rows,columns\nadd,1,1\nadd,-1,1\n")
        self.assertIn("s.csv:3", self.run_cli("op elementwise l4 --shapes s.csv", status=2).stderr)

    def test_calibrate_learns_a_slower_library(self):
        for kind in "attention", "conv", "elementwise":
            header, *lines = (FIXTURES / f"timings/{kind}.h100-sxm.csv").read_text().split()
            self.write("t.csv", header + "\n" + "".join(
                f"{shape},{1.6 * float(time_us)}\n"
                for shape, time_us in (line.rsplit(",", 1) for line in lines)))
            report = self.rows("calibrate t.csv -o c.csv")[0]
            self.assertGreater(float(report["mean_error_before_pct"]), 30)
            self.assertLess(float(report["median_error_pct"]), 15)
            errors = sorted(abs(float(row["error_pct"])) for row in
                            self.rows(f"op {kind} --shapes t.csv --calibration c.csv")[4::5])
            self.assertLess(errors[len(errors) // 2], 15)

    def test_more_queries_never_take_less_time(self):
        times = self.times_us(LLAMA + "--batch 64 --kv-len 8K --kv-dtype fp8 --q-len 1:1K:x2")
        self.assertEqual(times, sorted(times))

    def test_attention_is_slower_than_a_plain_product(self):
        for gpu in "mi300x --dtype fp16", "h100-sxm --dtype fp32":
            attention = self.row(f"op attention {gpu} --heads 32 --head-dim 128 --q-len 8K")
            self.assertLess(float(attention["predicted_tflops"]),
                            1.1 * float(self.row(f"gemm {gpu} 8192x8192x8192")["predicted_tflops"]))
            self.assertEqual(attention["basis"], "generic")

    def test_between_machines(self):
        # Each GPU has an adapter of 50 GB/s, and each machine must send the sum at least once.
        for name, gb_s in ("send", 50), ("all_reduce", 400):
            self.assert_cells(self.row(f"op collective dgx-h100 --op {name} --gpus 16 --bytes 1G"),
                              floor_us=round(2 ** 30 / gb_s / 1e3, 1))

    def test_many_blocks_share_the_sum_of_a_whole_tensor(self):
        row = self.row("op elementwise h100-sxm --op sum --rows 1 --cols 16M")
        self.assertLess(float(row["predicted_us"]), 2 * float(row["floor_us"]))

    def test_tensors_that_cannot_fit_get_a_note(self):
        self.assertIn("not fit", self.run_cli(LLAMA + "--batch 4K --q-len 1 --kv-len 128K").stderr)
