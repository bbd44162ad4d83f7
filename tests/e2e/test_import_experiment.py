"""HPCToolkit's older databases: experiment.xml and .metric-db files."""

import gzip
import os
import struct
from decimal import Decimal
from pathlib import Path

import pytest

from harness import info, own_costs, paths, real_database, refusal, report, run

TIME = "CPUTIME (usec):Sum"
HEADER = """<?xml version="1.0"?>
<!DOCTYPE HPCToolkitExperiment [<!ELEMENT M EMPTY><!ATTLIST Pr a (1|0) "0">]>
<HPCToolkitExperiment version="2.2"><Header n="app"/>
<SecCallPathProfile i="0" n="app"><SecHeader>
<MetricTable>
 <Metric i="2" n="CPUTIME (usec):Sum (I)" v="derived-incr" t="inclusive" partner="3"/>
 <Metric i="3" n="CPUTIME (usec):Sum (E)" v="derived-incr" t="exclusive" partner="2"/>
 <Metric i="4" n="CPUTIME (usec):Max (I)" v="derived-incr" t="inclusive" partner="5"/>
 <Metric i="6" n="GKER (sec):Sum (I)" v="derived-incr" t="inclusive" partner="7"/>
</MetricTable>
<MetricDBTable>
 <MetricDB i="0" n="CPUTIME (usec) (E)" t="exclusive" db-id="0"/>
 <MetricDB i="1" n="CPUTIME (usec) (I)" t="inclusive" db-id="1"/>
</MetricDBTable>
<TraceDBTable><TraceDB i="0" db-glob="*.hpctrace"/></TraceDBTable>
<LoadModuleTable><LoadModule i="1" n="/bin/app"/></LoadModuleTable>
<FileTable><File i="2" n="./src/a.c"/><File i="3" n="b.h"/></FileTable>
<ProcedureTable><Procedure i="4" n="main"/><Procedure i="5" n="f&lt;T&amp;&gt;"/>
 <Procedure i="6" n="&lt;inline&gt;"/><Procedure i="7" n="dot"/></ProcedureTable>
</SecHeader><SecCallPathProfileData>
"""
# Rounded to six digits, main has more than its children and the loop less.
BODY = """<M n="2" v="7e+06"/>
<PF i="2" l="10" lm="1" f="2" n="4"><M n="2" v="7e+06"/><M n="4" v="5e+06"/>
 <S i="3" l="11"><M n="2" v="1e+06"/><M n="3" v="1e+06"/></S>
 <L i="4" l="12" f="2" v="0x40"><M n="2" v="5.99999e+06"/>
  <C i="5" l="13"><M n="2" v="2e+06"/>
   <PF i="6" l="1" lm="1" f="2" n="5"><M n="2" v="2e+06"/>
    <S i="7" l="2"><M n="2" v="2e+06"/></S></PF></C>
  <Pr i="8" l="14" lm="1" f="2" n="6" a="1"><M n="2" v="4e+06"/>
   <Pr i="9" l="20" lm="1" f="3" n="7" a="1"><M n="2" v="4e+06"/>
    <S i="10" l="21-22"><M n="2" v="4e+06"/></S></Pr></Pr></L></PF>
"""
FOOTER = "</SecCallPathProfileData></SecCallPathProfile></HPCToolkitExperiment>\n"
XML = HEADER + BODY + FOOTER
EARLY = ('<HPCToolkitExperiment version="2.0"><SecCallPathProfile><SecHeader><MetricTable>'
         '<Metric i="0" n="PAPI_TOT_CYC"/></MetricTable></SecHeader><SecCallPathProfileData>'
         '<PF n="main" f="a.c" lm="app"><S l="1"><M n="0" v="3"/></S><C l="2"><PF n="f">'
         '<S l="5"><M n="0" v="4"/></S></PF></C></PF>' + FOOTER)
RANKS = [(1000001, 1999996, 0), (0, 0, 3999998)]  # at the lines 11, 2 and 21


def write(xml=XML, ranks=RANKS):
    Path("given").mkdir(exist_ok=True)
    Path("given/experiment.xml").write_text(xml)
    for rank, (a, b, c) in enumerate(ranks):
        rows = [a + b + c, a + b + c, a, b + c, b, b, b, c, c, c]
        Path(f"given/1.my-app-00000{rank}-000-a8c00270-1604{rank}-0.metric-db").write_bytes(
            b"HPCPROF-metricdb__00.10b" + struct.pack(">II", len(rows), 2) +
            b"".join(struct.pack(">dd", -1, value) for value in rows))


def test_calls_loops_inlined_calls_and_ranks():
    write()
    assert [(path, row["kind"], Path(row["file"]).name, row["call_line"], row[f"{TIME} (I)"])
            for path, row in paths(report("top-down", "given")) if path] == [
        (("main",), "function", "a.c", "", "6999995"),
        (("main", "loop at a.c:12"), "loop", "a.c", "", "5999994"),
        (("main", "loop at a.c:12", "dot"), "inline", "b.h", "14", "3999998"),
        (("main", "loop at a.c:12", "dot", "b.h:21"), "line", "b.h", "", "3999998"),
        (("main", "loop at a.c:12", "f<T&>"), "function", "a.c", "13", "1999996"),
        (("main", "loop at a.c:12", "f<T&>", "a.c:2"), "line", "a.c", "", "1999996"),
        (("main", "a.c:11"), "line", "a.c", "", "1000001")]
    assert [list(row.values())[:5] for row in report("threads", "given/experiment.xml")] == [
        ["a8c00270", "0", "16040", "0", "2999997"], ["a8c00270", "1", "16041", "0", "3999998"]]
    assert "7.00 s" in run("db", "report", "flat", "given").stdout


def test_what_is_not_read_is_said():
    flat = '<SecFlatProfile i="1" n="app"><LM n="x"><M n="2" v="1"/></LM></SecFlatProfile>'
    write(XML.replace("</HPCToolkitExperiment>", flat + "</HPCToolkitExperiment>"))
    summary = info("given")
    assert [each["name"]
            for each in summary["metrics"]] == [TIME] and summary["hidden_metrics"] == 1
    for part in ("a trace", "a flat profile", "CPUTIME (usec):Max"):
        assert any(part in note and "not read" in note for note in summary["notes"])


@pytest.mark.parametrize("ranks", [[], RANKS[:1]], ids=["no ranks", "one is gone"])
def test_without_all_ranks_the_sums_are_shown_and_rounding_invents_no_cost(ranks):
    write(ranks=ranks)
    assert own_costs(TIME, "given") == {("main",): 10**6, ("main", "f<T&>"): 2 * 10**6,
                                        ("main", "dot"): 4 * 10**6}
    assert "only sums" in " ".join(info("given")["notes"])


def write_groups():
    """As from two folders of measurements. The second has two metrics, and the first one's pids."""
    metrics = [("1.CPUTIME (usec)", 0, 30), ("2.CYCLES", 0, 700), ("2.CPUTIME (usec)", 1, 11)]
    sums = "".join(f'<M n="{i}" v="{total}"/>' for i, (_, _, total) in enumerate(metrics))
    write('<HPCToolkitExperiment version="2.2"><SecCallPathProfile><SecHeader>' +
          "".join(f'<Metric i="{i}" n="{name}:Sum (I)" v="derived-incr" t="inclusive"/>'
                  for i, (name, _, _) in enumerate(metrics)) +
          "".join(f'<MetricDB n="{name} (I)" db-glob="{name[0]}.*.metric-db" db-id="{position}"/>'
                  for name, position, _ in metrics) +
          f'</SecHeader><SecCallPathProfileData><PF i="2" n="main">{sums}</PF>' + FOOTER, [])
    for group, rank, row in [(1, 0, [10]), (1, 1, [20]), (2, 0, [300, 5]), (2, 1, [400, 6]),
                             (12, 0, [99])]:
        Path(f"given/{group}.app-00000{rank}-000-a8c00270-7{rank}-0.metric-db").write_bytes(
            b"HPCPROF-metricdb__00.10b" + struct.pack(f">II{2 * len(row)}d", 2, len(row), *row * 2))


def test_each_group_of_measurements_has_its_own_threads():
    def threads():
        return [(row["rank"], row["label"], *(int(row[f"{name}:Sum"]) for name in (
            "1.CPUTIME (usec)", "2.CYCLES", "2.CPUTIME (usec)")))
                for row in report("threads", "given")]

    write_groups()
    assert threads() == [("0", "group 1", 10, 0, 0), ("0", "group 2", 0, 300, 5),
                         ("1", "group 1", 20, 0, 0), ("1", "group 2", 0, 400, 6)]
    assert info("given")["ranks"] == 2
    max(Path("given").glob("2.*")).unlink()
    assert threads() == [("0", "group 1", 10, 0, 0), ("1", "group 1", 20, 0, 0),
                         ("", "all threads", 0, 700, 11)]


def test_the_real_sums_agree_with_the_real_ranks():
    folder = real_database("mpi-cpi-xml")
    Path("packed").write_bytes(gzip.compress((folder / "experiment.xml").read_bytes()))
    sums, exact = own_costs(TIME, "packed"), own_costs(TIME, folder)
    assert sums.keys() == exact.keys()
    assert all(abs(sums[path] / exact[path] - 1) < Decimal("1e-5") for path in exact)


def test_an_early_file_with_names_in_place_and_raw_values():
    write(EARLY, [])
    assert own_costs("PAPI_TOT_CYC", "given") == {("main",): 3, ("main", "f"): 4}


def test_a_path_of_20000_calls():
    write(HEADER + '<PF n="4"><M n="2" v="1"/><C><M n="2" v="1"/>' * 20000 + "</C></PF>" * 20000 +
          FOOTER, [])
    assert run("db", "export", "folded", "given").stdout == ";".join(["main"] * 20000) + " 1\n"


@pytest.mark.parametrize("old,new,cause", [
    (FOOTER, "", "cut short"),
    ("</L>", "</C>", "line 30: the XML is damaged"),
    ('version="2.2"', 'version="4.0"', "line 3: it has format version 4.0"),
    ('<M n="4"', '<M n="9"', "line 22: there is no metric with the id '9'"),
    ('n="7" a', 'n="70" a', "line 29: there is no procedure with the id '70'"),
    ('v="5.99999e+06"', 'v="5,9"', "line 24: the value '5,9' is not a number"),
    ('v="5.99999e+06"', 'v="5e+06"', "context 4 has 5000000"),
    ("<!ELEMENT M EMPTY>", '<!ENTITY a "&b;&b;">', "line 2: it declares the entity 'a'"),
    ("<!ELEMENT M EMPTY>", '<!ENTITY % x SYSTEM "pipe">%x;', "it declares the entity 'x'"),
    ('t="exclusive" db-id="0"', 't="inclusive" db-id="1"', "line 13: two MetricDB elements"),
    ("SecCallPathProfileData", "Other", "no profile of call paths"),
    ("HPCToolkitExperiment", "svg", "<svg> is not the experiment.xml"),
])
def test_bad_xml_is_refused_with_its_place(old, new, cause):
    write(XML.replace(old, new), [])
    os.mkfifo("pipe")
    message = refusal("given", timeout=20)
    assert "given/experiment.xml: " in message and cause in message


def test_an_external_dtd_is_never_opened():
    os.mkfifo("pipe")  # opening it would hang
    write(XML.replace("HPCToolkitExperiment [",
                      f'HPCToolkitExperiment SYSTEM "{os.getcwd()}/pipe" ['))
    assert run("db", "info", "given", timeout=20).stdout


@pytest.mark.parametrize("change,cause", [
    (lambda data: data[:20], "byte 20: the file is cut short"),
    (lambda data: data[:-1], "byte 191: the file is cut short"),
    (lambda data: b"x" + data[1:], "byte 0: it does not start as"),
    (lambda data: data[:24] + struct.pack(">II", 2**32 - 1, 2**32 - 1) + data[32:], "cut short"),
    (lambda data: data[:24] + struct.pack(">II", 5, 2) + data[32:], "lacks nodes"),
    (lambda data: data[:-8] + struct.pack(">d", float("inf")), "byte 184: a value is not a number"),
    (lambda data: data[:-8] + struct.pack(">d", 5e6), "context 9 has"),
])
def test_a_bad_file_of_a_rank_is_refused_with_its_place(change, cause):
    write()
    path = max(Path("given").glob("*.metric-db"))
    path.write_bytes(change(path.read_bytes()))
    message = refusal("given")
    assert f"{path}: " in message and cause in message
