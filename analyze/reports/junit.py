"""JUnit XML, which most CI services show as a list of tests: one case for each run."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from analyze.reports.batch import Batch, Row
from analyze.reports.entry import family_of
from analyze.reports.folder import writing
from analyze.reports.text import one_line, variation_text


def write_junit(batch: Batch, path: Path) -> None:
    root = Element("testsuites", name="refbank")
    suite = SubElement(root, "testsuite", name="refbank")
    suite.extend([_case(row) for row in batch.rows])
    for scene in batch.not_run:
        case = SubElement(suite, "testcase", classname=one_line(family_of(scene) or ""), name=one_line(scene))
        SubElement(case, "skipped", type="not_run", message="The scene has no run.")
    for element in (root, suite):
        element.set("tests", str(len(suite)))
        for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            element.set(total, str(len(suite.findall(f"testcase/{tag}"))))
    indent(root)
    with writing(path, "--junit"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(tostring(root, "utf-8", xml_declaration=True) + b"\n")


def _case(row: Row) -> Element:
    entry, summary = row.entry, row.entry.summary
    name = f"{entry.scene} ({entry.name})" if entry.scene and entry.scene != entry.name else entry.name
    case = Element("testcase", classname=one_line(entry.family or "unknown"), name=one_line(name))
    lines = [", ".join([entry.verdict, *row.remarks]), entry.reason]
    if summary:
        lines += [finding.sentence for finding in summary.findings]
        lines += [f"Allowed: {variation_text(variation)}" for variation in summary.variations]
        lines += [f"Unreadable: {frame}" for frame in summary.unreadable_frames]
        lines += summary.notes
    if entry.outcome == "pass":
        detail = SubElement(case, "system-out")
    else:
        # Doubt is an error and not a skip, or a CI service would show a run that proved nothing as green.
        tag = "skipped" if row.excused else "failure" if entry.outcome == "fail" else "error"
        kind = summary.dominant_failure_mode if summary else "unusable"
        message = f"Known failure: {entry.reason}" if row.excused else entry.reason
        detail = SubElement(case, tag, type=kind, message=one_line(message))
    detail.text = "\n".join(map(one_line, dict.fromkeys(lines)))
    return case
