"""Writes HPCToolkit databases of version 4 from a description, after the format's specification."""

import collections
import dataclasses
import struct
from pathlib import Path

ENCLOSED, CALLED, INLINED = range(3)
FUNCTION, LOOP, LINE, INSTRUCTION = range(4)
KINDS = ["SUMMARY", "NODE", "RANK", "THREAD", "GPUDEVICE", "GPUCONTEXT", "GPUSTREAM", "CORE"]
SCOPES = {"point": 1, "function": 3, "custom": 0, "execution": 2}


@dataclasses.dataclass(eq=False)
class Context:
    type: int = FUNCTION
    relation: int = CALLED  # for an entry point, its type
    function: tuple = None  # name, module, offset, file, line
    source: tuple = None  # file, line
    point: tuple = None  # module, offset
    children: list = dataclasses.field(default_factory=list)
    is_listed: bool = True
    id: int = 0

    def walk(self):
        pending = [self]
        while pending:
            yield (context := pending.pop())
            pending += context.children


def entry(*children, type=1):
    return Context(relation=type, children=list(children))


def call(name, *children, relation=CALLED, module="/bin/app", file="/src/a.c", line=1):
    return Context(FUNCTION, relation, (name, module, 0x1000, file, line), children=list(children))


def line(number, *children, file="/src/a.c"):
    return Context(LINE, ENCLOSED, source=(file, number), children=list(children))


def loop(number, *children, file="/src/a.c"):
    return Context(LOOP, ENCLOSED, source=(file, number), point=("/bin/app", 0x1000 + number),
                   children=list(children))


@dataclasses.dataclass
class Thread:
    ids: dict  # by kind
    costs: dict  # by (context, metric), as measured there
    trace: list = None  # (time, context or None)


class File(bytearray):
    """`marks` says where named records were put, for tests that damage them."""

    def __init__(self, tag, sections, minor):
        super().__init__(b"HPCTOOLKIT" + tag + bytes([4, minor]) + bytes(16 * sections))
        self.extra, self.marks = 8 * minor, {}

    def put(self, layout, *values):
        self += struct.pack("<" + layout, *values)
        return len(self) - struct.calcsize("<" + layout)

    def text(self, text):
        return self.put(f"{len(text.encode()) + 1}s", text.encode()) if text else 0

    def table(self, layout, records, mark=None, grows=True):
        """Returns the address of each record, and one more."""
        self += bytes(-len(self) % 8)
        addresses = []
        for record in records:
            addresses.append(self.put(layout, *record))
            self += b"\xee" * self.extra * grows
        self.marks[mark] = addresses
        return addresses + [len(self)]

    def section(self, number, layout, *values):
        start, end = self.table(layout, [values], f"section {number}")
        struct.pack_into("<QQ", self, 16 + 16 * number, end - start, start)


def write_metrics(meta, metrics):
    scopes = dict(zip(SCOPES, meta.table(
        "QBB6x", [(meta.text(name), kind, 0) for name, kind in SCOPES.items()])))
    records = []
    for number, (name, used) in enumerate(metrics.items()):
        ids = [(scopes[scope], 4 * number + list(SCOPES).index(scope)) for scope in used]
        formula = meta.text("$$")
        statistics = [(at, formula, 0, 1000 + id) for at, id in ids]
        records.append((meta.text(name), meta.table("QH6x", ids)[0],
                        meta.table("QQBxH4x", statistics)[0], len(ids), len(ids)))
    meta.section(2, "QIBBBxQHB5x", meta.table("QQQHH4x", records, "metrics")[0], len(records),
                 32 + meta.extra, 16 + meta.extra, 24 + meta.extra, scopes["point"], len(scopes),
                 16 + meta.extra)


def write_code(meta, contexts, copied):
    def table(section, layout, size, records):
        addresses = meta.table(layout, list(records.values()), f"table {section}")
        meta.section(section, "QIH2x", addresses[0], len(records), size + meta.extra)
        return {None: 0, **dict(zip(records, addresses))}

    functions = [c.function for c in contexts if c.function]
    modules = {f[1] for f in functions} | {c.point[0] for c in contexts if c.point}
    files = {f[3] for f in functions} | {c.source[0] for c in contexts if c.source}
    modules = table(5, "QQ", 16, {m: (0, meta.text(m)) for m in sorted(modules - {None})})
    files = table(6, "QQ", 16, {f: (f in copied, meta.text(f)) for f in sorted(files - {None})})
    return modules, files, table(7, "QQQQQ", 40, {
        f: (meta.text(f[0]), modules[f[1]], f[2], files[f[3]], f[4]) for f in functions})


def listed_children(context):
    for child in context.children:
        yield from [child] if child.is_listed else listed_children(child)


def write_meta(entries, metrics, copied, minor):
    meta = File(b"meta", 8, minor)
    meta.section(0, "QQ", meta.text("app"), meta.text("A database for tests"))
    meta.section(1, "QQ", meta.table("Q", [(meta.text(k),) for k in KINDS], grows=False)[0], 8)
    write_metrics(meta, metrics)
    contexts = [c for top in entries for c in top.walk() if c.is_listed]
    modules, files, functions = write_code(meta, contexts, copied)
    meta.section(4, "Q", 0)
    families = {}
    for parent in reversed(contexts):
        start = len(meta)
        for c in listed_children(parent):
            words = [functions[c.function]] if c.function else []
            words += [files[c.source[0]], c.source[1]] if c.source else []
            words += [modules[c.point[0]], c.point[1]] if c.point else []
            words += [0xee] * minor
            flags = bool(c.function) + 2 * bool(c.source) + 4 * bool(c.point)
            meta.marks[c] = meta.put(f"QQIBBBBQ{len(words)}Q", *families[c], c.id, flags,
                                     c.relation, c.type, len(words), c.relation == ENCLOSED, *words)
        families[parent] = (len(meta) - start, start if len(meta) > start else 0)
    records = [(*families[top], top.id, top.relation, meta.text("entry")) for top in entries]
    meta.section(3, "QHB5x", meta.table("QQIIQ", records)[0], len(records), 32 + meta.extra)
    return meta


def propagate(entries, metrics, costs):
    """By context id, by metric id."""
    parents = {child: c for top in entries for c in top.walk() for child in c.children}
    values = collections.defaultdict(collections.Counter)
    for (context, name), cost in costs.items():
        reached = set(metrics[name]) - {"custom"}
        while context and reached:
            for scope in reached:
                values[context.id][
                    4 * list(metrics).index(name) + list(SCOPES).index(scope)] += cost
            if context not in parents and "execution" in reached:
                values[0][4 * list(metrics).index(name) + 3] += cost
            reached &= {"execution", "function" if context.relation == ENCLOSED else ""}
            context = parents.get(context)
    return values


def write_profiles(entries, metrics, threads, sums, minor):
    file = File(b"prof", 2, minor)
    blocks = [propagate(entries, metrics, thread.costs) for thread in [*threads, *sums]]
    summary = collections.defaultdict(collections.Counter)
    for block in blocks:
        for id, values in block.items():
            summary[id].update({1000 + metric: value for metric, value in values.items()})
    records = []
    for number, (thread, block) in enumerate(zip([None, *threads], [summary, *blocks])):
        pairs, index = [], []
        for id in sorted(block):
            index.append((id, len(pairs)))
            pairs += sorted(block[id].items())
        ids = thread and file.table("Q", [(len(thread.ids),)], grows=False)[0]
        for kind, value in thread.ids.items() if thread else []:
            file.put("BxHIQ", KINDS.index(kind), kind == "NODE", value, value)
        records.append((len(pairs), file.table("Hd", pairs, f"values {number}", False)[0],
                        len(index), file.table("IQ", index, f"index {number}", False)[0],
                        ids or 0, not thread))
    file.section(0, "QIB3x", file.table("QQQQQQ", records, "profiles")[0], len(records),
                 48 + file.extra)
    file.section(1, "Q", 0)
    return file


def write_traces(threads, minor):
    file = File(b"trce", 1, minor)
    lines, times = [], [time for thread in threads for time, _ in thread.trace or []]
    for number, thread in enumerate(threads, 1):
        elements = [(time, context.id if context else 0) for time, context in thread.trace or []]
        addresses = file.table("QI", elements, f"trace {number}", False)
        lines.append((number, addresses[0], addresses[-1]))
    file.section(0, "QIB3xQQ", file.table("QQQ", lines, "lines")[0], len(lines), 24 + file.extra,
                 min(times), max(times))
    return file


def write_database(folder, entries, threads, metrics=None, copied=(), minor=0, sums=()):
    """Returns the files by name. `sums` are threads that only the summary has."""
    metrics = metrics or {"CPUTIME (sec)": list(SCOPES)}
    for id, context in enumerate([c for top in entries for c in top.walk()], 1):
        context.id = 3 * id
    files = {"meta.db": write_meta(entries, metrics, copied, minor),
             "profile.db": write_profiles(entries, metrics, threads, sums, minor),
             "cct.db": File(b"ctxt", 1, minor)}
    files["cct.db"].section(0, "QIB3x", 0, 0, 32)
    if any(thread.trace for thread in threads):
        files["trace.db"] = write_traces(threads, minor)
    footers = {"meta.db": b"_meta.db", "profile.db": b"_prof.db", "cct.db": b"__ctx.db"}
    Path(folder).mkdir(exist_ok=True)
    for name, file in files.items():
        file += footers.get(name, b"trace.db")
        Path(folder, name).write_bytes(file)
    return files
