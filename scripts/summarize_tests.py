"""Counts single tests across JUnit reports, since CTest sees each pytest file as just one."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    return "passed" if case.find("skipped") is None else "skipped"


def main(folder: Path) -> None:
    reports = sorted(folder.glob("*.xml"))
    detailed = {report.stem for report in reports}
    totals: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    for report in reports:
        for case in ElementTree.parse(report).iter("testcase"):
            if case.get("name") not in detailed:
                totals[outcome(case)] += 1
            if report.stem != "ctest":
                reasons.update(skip.get("message", "") for skip in case.iter("skipped"))
    for reason, count in reasons.items():
        print(f"{count} skipped within the Python tests: {reason}")
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
