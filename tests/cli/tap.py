"""Runs one file of unittest cases and reports in TAP, for Automake's driver."""
import importlib
import pathlib
import sys
import unittest


def cases_in(suite):
    for item in suite:
        yield from cases_in(item) if isinstance(item, unittest.TestSuite) else [item]


def main(path):
    module = importlib.import_module(pathlib.Path(path).stem)
    cases = list(cases_in(unittest.defaultTestLoader.loadTestsFromModule(module)))
    print(f"1..{len(cases)}")
    for number, case in enumerate(cases, 1):
        result = case.run(unittest.TestResult())
        directive = f" # SKIP {result.skipped[0][1]}" if result.skipped else ""
        directive += " # TODO a target that is not met" * bool(result.expectedFailures)
        name = case.id().split(".")[-1]
        has_passed = result.wasSuccessful() and not result.expectedFailures
        print(f"{'ok' if has_passed else 'not ok'} {number} - {name}{directive}")
        for failed, trace in result.failures + result.errors:
            print("\n".join("# " + line for line in f"{failed}\n{trace}".splitlines()))


if __name__ == "__main__":
    main(sys.argv[1])
