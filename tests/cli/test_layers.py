"""Each folder of src includes only those that src/README.md allows it."""
import graphlib
import re
import unittest

from harness import ROOT

MAY_USE = {
    "base": "", "io": "base", "device": "base", "rows": "base", "spec": "io device", "roof": "spec",
    "op": "roof", "workload": "op", "sm": "roof rows", "mma": "spec", "sim": "mma", "audit": "roof",
    "measure": "roof", "command": "workload sm sim audit measure", "report": "io rows",
    "api": "command", "cli": "command report",
}
LIBRARIES = {"csv.h": "io", "json-c/": "io", "omp.h": "mma", "gumbo.h": "io", "expat.h": "io",
             "minizip/": "io", "dlfcn.h": "base", "xlsxwriter.h": "io", "yajl/": "io"}


def below(layer):
    return {layer}.union(*map(below, MAY_USE[layer].split()))


class LayersTest(unittest.TestCase):
    def sources(self):
        paths = [path for path in (ROOT / "src").rglob("*.[ch]") if path.name != "builtin_data.c"]
        self.assertGreater(len(paths), 100)
        return [(path, path.relative_to(ROOT / "src").parts[0], path.read_text()) for path in paths]

    def test_includes(self):
        for path, layer, text in self.sources():
            self.assertLessEqual(set(re.findall(r'#include "(\w+)/', text)), below(layer), path)
            for header, owner in LIBRARIES.items():
                self.assertTrue(layer == owner or f"#include <{header}" not in text, path)

    def test_only_the_program_prints_or_exits(self):
        for path, layer, text in self.sources():
            if layer != "cli":
                self.assertNotRegex(text, r"\b(f?printf|f?puts|exit|abort|setlocale)\(", path)

    def test_no_files_include_each_other_in_a_circle(self):
        """A header without code of its own only shares types, and does not count."""
        uses = {}
        for path, _, text in self.sources():
            if not path.with_suffix(".c").exists():
                continue
            module = str(path.relative_to(ROOT / "src").with_suffix(""))
            uses.setdefault(module, set()).update(re.findall(r'#include "(.*)\.h"', text))
            uses[module].discard(module)
        self.assertIn("spec/db", graphlib.TopologicalSorter(uses).static_order())
