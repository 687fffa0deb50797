"""Pages: what they say, and how they behave in a browser where there is one."""
import html
import json
import os
import re
import shutil
import subprocess
import unittest

from harness import FIXTURES, CliTest

SHEET = """# Our cards

| | H100 SXM | A100 SXM 80GB |
|---|---|---|
| BF16 Tensor Core | 1,979 TFLOPS | 312 TFLOPS |
| Memory bandwidth | 3.35 TB/s | 2,390 GB/s |
| Price | $30k | $10k |
"""
# The figures are those of the vendors' datasheets, and their quotients.
ANSWERS = {
    "peak h100-sxm": "h100-sxm peaks at 989.4 TFLOPS in dense bf16.",
    "peak dgx-h100 --total --dtype int8 --sparse":
        "dgx-h100 peaks at 31661.8 TOPS in sparse int8 (summed over the system).",
    "compare dgx-h100 h100-sxm": "times its memory bandwidth (per GPU).",
    "peak h100-sxm --set sms=66": "peaks at 494.7 TFLOPS in dense bf16 (if sms=66).",
    "peak rtx-4090 --acc fp16": "330.3 TFLOPS in dense fp16 (--acc fp16).",
    "peak v100-sxm2 t4 l4": "v100-sxm2 peaks at 125.3 TFLOPS in dense fp16.",
    "compare h100-sxm b200 --dtype fp4": "no such type in common",
    "occupancy h100-sxm --threads 1024 --regs 128": "cannot launch",
    "occupancy h100-sxm --threads 256 --regs 32,128": "with 128 registers each give 25.0%",
    "audit --gpu h100-sxm bf16-tensor 1979": "needs 2:4 sparsity",
    "gemm h100-sxm 8192x50257x768 --suggest": "8192x50304x768 would save",
    "peak t4 v100-sxm2": "v100-sxm2 peaks at 125.3 TFLOPS in dense fp16, whereas t4 peaks at 65.1",
    "peak h100-sxm --where dtype=fp8": "peaks at 1978.9 TFLOPS in dense fp8.",
    "roofline h100-sxm --columns gpu": "needs 295.1 FLOP per byte of dram",
    "roofline h100-sxm --dtype bf16 --achieved 400": "400 TFLOPS is 40.4% of the dense bf16 peak",
    "compare a100-sxm-80gb h100-sxm":
        "h100-sxm has 3.17 times the dense bf16 peak of a100-sxm-80gb, and 1.64",
    "gemm h100-sxm 4096x4097x4096": "at least 138.9 us on h100-sxm (misaligned: n).",
    "show l4": "NVIDIA L4 has 58 SMs",
    "list h100": "found: 3.",
    "llm t4 llama-3.1-70b": "is rejected on 1 x t4",
    "occupancy h100-sxm --threads 256 --regs 72":
        "37.5% occupancy on h100-sxm (limited by registers)",
    "audit sheet.md": "2 of the 4 figures checked are wrong.",
    "peak --where tflops<0": "found: 0.",
}

# Runs in the page. Lines are followed point by point, and text is as wide as the font makes it.
PROBE = """<script>
const faults = [];
for (const svg of document.querySelectorAll('svg')) {
  const frame = svg.getBoundingClientRect();
  if (!frame.width) continue;
  const texts = [...svg.querySelectorAll('text')]
    .map(t => [t.textContent, t.getBoundingClientRect()]);
  const points = [];
  for (const path of svg.querySelectorAll('path'))
    for (let at = 0; at <= path.getTotalLength(); at++)
      points.push(path.getPointAtLength(at).matrixTransform(path.getScreenCTM()));
  texts.forEach(([text, a], i) => {
    if (a.left < frame.left || a.right > frame.right || a.bottom > frame.bottom)
      faults.push('cut ' + text);
    if (texts.slice(0, i).some(([, b]) => a.left < b.right && b.left < a.right
        && a.top + 1 < b.bottom && b.top + 1 < a.bottom)) faults.push('touches ' + text);
    if (points.some(p => p.x > a.left && p.x < a.right && p.y > a.top + 1 && p.y < a.bottom - 1))
      faults.push('crossed ' + text);
  });
}
if (document.documentElement.scrollWidth > innerWidth) faults.push('too wide');
const sorted = [];
const last = [...table.tHead.rows[0].cells].find(cell => cell.textContent == 'tflops');
for (let i = 0; last && i < 2; i++) {
  last.querySelector('button').click();
  sorted.push([...table.tBodies[0].rows].map(row => Number(row.cells[last.cellIndex].textContent)));
}
parent.postMessage({faults, sorted, plots: document.querySelectorAll('svg').length}, '*');
</script>"""
FRAMES = """<pre id=out></pre><script>const all = [];
onmessage = event => { all.push(event.data); out.textContent = JSON.stringify(all); }</script>"""
PLOTS = [
    "roofline h100-sxm",
    "roofline h100 h200 gh200 --dtype bf16,fp8 --intensity 100 --achieved 200",
    "roofline a100-sxm-80gb h100-sxm b200 mi300x --dtype bf16 --intensity 10,300",
    "roofline h100-sxm --dtype bf16 --level all",
    "gemm h100-sxm 4096x4096x4096",
    "gemm l4 t4 1,4,16,64,256,4096,65536x4096x4096 --dtype fp16",
    "occupancy h100-sxm l4 --threads 256 --regs 72",
    "compare l4 h100-sxm@boost_mhz=1410,tensor_mhz=1200,sms=100",
    "peak b200",
    "mma error hopper --in fp16 --acc fp16,fp32 -k 16,256 --trials 5",
     ]


def plain(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


class PagesTest(CliTest):
    def page(self, command, *words):
        return self.text(command, *words, "--format", "html", status=(0, 1))

    def test_the_answer_leads_and_the_table_has_every_cell(self):
        self.write("sheet.md", SHEET)
        for command, answer in ANSWERS.items():
            page = self.page(command)
            self.assertIn(answer, plain(re.search("<h1>.*</h1>", page).group()))
            self.assertIn("gpucalc " + command.split(" --")[0], plain(page))
            table = page[page.index('<table id="rows"'):]
            names = [plain(cell) for cell in re.findall("<th .*?</th>", table)]
            header, *rows = self.text(command, "--format", "csv", status=(0, 1)).splitlines()
            self.assertCountEqual(names, header.split(","))
            self.assertEqual(table.count("</td>"), len(rows) * len(names), command)
            self.assertNotRegex(page, r"\b(src|href)=|url\(|@import")

    def test_notes_and_sources(self):
        done = self.run_cli("peak l4@power_w=9 h100-sxm -o a.html")
        page = (self.folder / "a.html").read_text()
        self.assertIn("power_w changes no rate", done.stderr)
        for text in ("<li>power_w changes no rate", "<li>Upper bounds",
                     "H100 architecture whitepaper"):
            self.assertIn(text, page)
        # Too many rows to show their working still have their sources.
        page = self.page("gemm l4 mi300x 1:3000x8x8")
        self.assertIn("<dt>rocm-docs</dt>", page)
        self.assertNotIn("How it was worked out", page)

    def test_a_plot_that_cannot_be_drawn_is_no_error(self):
        for command in "roofline all", "peak", "compare all", "gemm h100 1:9x1:9x8":
            page = self.page(command)
            self.assertIn("There is no plot", page, command)
            self.assertNotIn("<svg", page)
        self.assertNotIn("<svg", self.page("llm l40s qwen3-8b"))
        self.assert_refused("roofline all --plot -o a.html", "at most 24 lines")
        self.assert_refused("gemm l4 1:100001x8x8 -o a.html", "at most 100000 rows")

    def test_users_text_stays_text(self):
        name = "</td></title></svg></pre><script>alert('x')</script>\"&lt;"
        quoted = '"' + name.replace('"', '""') + '"'
        self.write("odd.csv", f"gpu,like,note,source,sms\n{quoted},l4,{quoted},{quoted},9\n")
        self.write("shapes.csv", f"m,n,k,{quoted}\n1,2,3,{quoted}\n")
        self.write("odd.tsv", f"GPU\t{name}\tL4\nFP32 TFLOPS\t1 {name}\t99 {name}\n{name}\t1\t2\n")
        for words in (("peak", name), ("compare l4", name), ("roofline", name), ("show", name),
                      ("gemm l4 --shapes shapes.csv",), ("audit odd.tsv",)):
            page = self.page(*words, "--specs", "odd.csv")
            self.assertEqual(page.count("<script"), 1, words)
            self.assertIn("alert('x')", plain(page))

    def marked(self, page, kind):
        return [plain(cell) for cell in re.findall(
            f'<td class="{kind}"[^>]*>(?:<mark>)?(.*?)</', page)]

    def test_an_audit_marks_the_cells_of_the_document(self):
        one_line = "<table>" + "".join(
            "<tr><td>" + "<td>".join(line.split("|")[1:-1]) for line in SHEET.splitlines()[2:]
            if "---" not in line) + "</table>"
        for name, text in {"sheet.md": SHEET, "sheet.html": one_line}.items():
            self.write(name, text)
            page = self.page("audit", name)
            self.assertEqual(self.marked(page, "wrong"), ["1,979 TFLOPS", "2,390 GB/s"])
            self.assertEqual(self.marked(page, "right"), ["312 TFLOPS", "3.35 TB/s"])
            self.assertIn("<td>$30k</td>", page)
            self.assertIn("<small>sparse: 1979 needs 2:4 sparsity; dense is 989.4", page)
            self.assertEqual(page.count('<tr class="wrong">'), 2)
        matches = [row for row in self.rows("audit", FIXTURES / "datasheet.pdf")
                   if row["verdict"] == "match"]
        self.assertEqual(
            len(self.marked(self.page("audit", FIXTURES / "datasheet.pdf"), "right")), len(matches))

    def test_an_extension_that_misleads_gets_a_note(self):
        for command, note in {"peak l4 -o a.docx": "a.docx is written as a plain text table",
                              "peak l4 -o a.dat --delimiter ;": "a.dat is written as CSV",
                              "peak l4 -o a.html --format csv": "a.html is written as csv"}.items():
            self.assertIn(note, self.run_cli(command).stderr)
        for options in ("-o a.txt", "-o a", "-o /dev/null", "-o a.dat --format json", "-o a.HTM"):
            self.assertEqual(self.run_cli("peak l4 " + options).stderr, "")

    @unittest.skipUnless(shutil.which("chromium"), "Chromium is not installed")
    def test_in_a_browser_labels_stay_clear_and_tables_sort(self):
        frames = []
        for command in PLOTS:
            # DejaVu Sans is the widest of the usual fonts.
            page = self.page(command).replace('"sans-serif"', '"DejaVu Sans, sans-serif"') + PROBE
            frames += [f'<iframe width={width} height=900 srcdoc="{html.escape(page)}"></iframe>'
                       for width in (375, 1200)]
        self.write("frames.html", FRAMES + "".join(frames))
        flags = ("--headless --disable-gpu --no-first-run --disable-background-networking "
                 "--disable-component-update --disable-sync --virtual-time-budget=9000 --dump-dom")
        shown = subprocess.run(
            ["chromium", *flags.split(), *["--no-sandbox"][:os.geteuid() == 0],
             f"--user-data-dir={self.folder}/browser", f"file://{self.folder}/frames.html"],
            capture_output=True, text=True, check=True, timeout=300).stdout
        reports = json.loads(plain(re.search('<pre id="out">(.*?)</pre>', shown).group(1)))
        self.assertEqual([(each["faults"], each["plots"])
                         for each in reports], [([], 2)] * len(frames))
        orders = [each["sorted"] for each in reports if each["sorted"]]
        self.assertEqual(len(orders), 10)
        for rising, falling in orders:
            self.assertEqual((rising, falling), (sorted(rising), sorted(rising, reverse=True)))
