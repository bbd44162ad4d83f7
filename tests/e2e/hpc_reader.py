"""Reads an HPCToolkit database of version 4, and insists on what the specification demands."""

import collections
import struct
from pathlib import Path
from types import SimpleNamespace

from pytest import approx

from hpc_writer import ENCLOSED, FUNCTION, LOOP

STRINGS = 4


class File:
    def __init__(self, path, tag, footer, sections):
        self.data = Path(path).read_bytes()
        assert self.data[:16] == b"HPCTOOLKIT" + tag + b"\4\0" and self.data.endswith(footer)
        self.sections = [range(at, at + size) for size, at in self.list("QQ", 16, sections)]
        assert all(each.start % 8 == 0 for i, each in enumerate(self.sections) if i != STRINGS)

    def get(self, layout, at):
        return struct.unpack_from("<" + layout, self.data, at)

    def list(self, layout, at, count, stride=None, section=None):
        stride = stride or struct.calcsize("<" + layout)
        if count and section is not None:
            assert at % 8 == 0 and at in self.sections[section]
            assert at + count * stride <= self.sections[section].stop
        return [self.get(layout, at + i * stride) for i in range(count)]

    def table(self, section, header, layout):
        """The records of a section that starts with their address, count and size, by address."""
        at, count, stride = self.get(header, self.sections[section].start)
        records = self.list(layout, at, count, stride, section)
        return {at + i * stride: record for i, record in enumerate(records)}

    def text(self, at, section):
        assert not at or at in self.sections[section]
        return self.data[at:self.data.index(0, at)].decode() if at else None

    def block(self, header, pair, index):
        """Values by the index's key, then by their own."""
        count, at, groups, index_at = header
        pairs, starts = self.list(pair, at, count), self.list(index, index_at, groups)
        assert starts == sorted(starts) and all(value for _, value in pairs)
        assert not count or 0 <= index_at - at - count * struct.calcsize("<" + pair) < 8
        ends = [start for _, start in starts[1:]] + [count]
        parts = {key: pairs[start:end] for (key, start), end in zip(starts, ends)}
        assert all(part == sorted(part) for part in parts.values())
        return {key: dict(part) for key, part in parts.items()}


class Database:
    def __init__(self, folder):
        self.folder = Path(folder)
        meta = File(self.folder / "meta.db", b"meta", b"_meta.db", 8)
        self.title, self.description = (meta.text(at, 0)
                                        for at in meta.get("QQ", meta.sections[0].start))
        at, count = meta.get("QB", meta.sections[1].start)
        self.kinds = [meta.text(name, 1) for name, in meta.list("Q", at, count, section=1)]
        self.read_metrics(meta)
        self.read_contexts(meta)
        self.read_profiles()
        self.read_traces()

    def read_metrics(self, meta):
        self.metrics, self.sums = {}, {}  # ids by name, then by scope
        *_, instance_size, sum_size = meta.get("QIBBB", meta.sections[2].start)
        for name, instances, sums, count, sum_count in meta.table(2, "QIB", "QQQHH").values():
            def scope(at):
                return meta.text(meta.get("Q", at)[0], 2)

            self.metrics[meta.text(name, 2)] = {
                scope(at): id for at, id in meta.list("QH", instances, count, instance_size, 2)}
            self.sums[meta.text(name, 2)] = {
                scope(at): id for at, formula, combine, id
                in meta.list("QQBxH", sums, sum_count, sum_size, 2)
                if meta.text(formula, 2) == "$$" and combine == 0}

    def read_contexts(self, meta):
        modules = {at: meta.text(path, 4) for at, (_, path) in meta.table(5, "QIH", "QQ").items()}
        files = meta.table(6, "QIH", "I4xQ").values()
        self.copies = [meta.text(path, 4) for flags, path in files if flags & 1]
        functions = meta.table(7, "QIH", "QQQQI")
        self.contexts, pending = {}, []
        for size, at, id, kind, name in meta.table(3, "QHB", "QQIH2xQ").values():
            self.contexts[id] = SimpleNamespace(parent=0, frames=(), type=FUNCTION, passes=False,
                                                entry=meta.text(name, 4))
            pending.append((id, at, at + size))
        while pending:
            parent, at, end = pending.pop()
            while at < end:
                assert at % 8 == 0 and end <= meta.sections[3].stop and at in meta.sections[3]
                size, children, id, flags, relation, kind, count, bits = meta.get("QQIBBBBH", at)
                words = meta.get(f"{count}Q", at + 32)
                frames = self.contexts[parent].frames
                if flags & 1:
                    frames += (meta.text(functions[words[0]][0], 4),)
                elif relation and flags & 4:
                    frames += (f"{Path(modules[words[-2]]).name}+{words[-1]:#x}",)
                elif relation:
                    frames += ("<unknown procedure>",)
                assert id and id not in self.contexts and (relation == ENCLOSED) == bits & 1
                self.contexts[id] = SimpleNamespace(parent=parent, frames=frames, type=kind,
                                                    passes=bits & 1)
                pending.append((id, children, children + size))
                at += 32 + 8 * count

    def read_profiles(self):
        file = File(self.folder / "profile.db", b"prof", b"_prof.db", 2)
        self.profiles = []
        for *header, ids, flags in file.table(0, "QIB", "QQI4xQQI").values():
            assert bool(flags & 1) == (not ids) == (not self.profiles)
            tuple = file.list("BxHIQ", ids + 8, file.get("H", ids)[0], section=1) if ids else []
            self.profiles.append(SimpleNamespace(
                ids={self.kinds[kind]: physical for kind, _, _, physical in tuple},
                values=file.block(header, "Hd", "IQ"), trace=[]))
        self.threads = self.profiles[1:]

    def read_traces(self):
        if not (self.folder / "trace.db").exists():
            return
        file = File(self.folder / "trace.db", b"trce", b"trace.db", 1)
        first, last = file.get("QQ", file.sections[0].start + 16)
        for profile, start, end in file.table(0, "QIB", "I4xQQ").values():
            trace = self.profiles[profile].trace = list(struct.iter_unpack("<QI",
                                                                           file.data[start:end]))
            assert all(a[0] <= b[0] and (a[1] or b[1]) for a, b in zip(trace, trace[1:]))
            assert not trace or first <= trace[0][0] <= trace[-1][0] <= last

    def own_costs(self, thread, metric):
        """By path of frames, without the entry point."""
        costs, id = collections.Counter(), self.metrics[metric]["execution"]
        for number, values in thread.values.items():
            if context := self.contexts.get(number):
                costs[context.frames] += values.get(id, 0)
                if context.parent:
                    costs[self.contexts[context.parent].frames] -= values.get(id, 0)
        return {path: cost for path, cost in costs.items() if cost > 1e-10}

    def check_copies_agree(self, scopes=("point", "function", "lex_aware", "execution")):
        """cct.db has the threads' values, and the first profile their sums."""
        file = File(self.folder / "cct.db", b"ctxt", b"__ctx.db", 1)
        blocks = [file.block(h, "Id", "HQ") for h in file.table(0, "QIB", "QQH6xQ").values()]
        assert len(blocks) > max(self.contexts)
        assert {(number, context, id): value for number, thread in enumerate(self.threads, 1)
                for context, values in thread.values.items() for id, value in values.items()} == {
            (number, context, id): value for context, block in enumerate(blocks)
            for id, values in block.items() for number, value in values.items()}
        for name, ids in self.metrics.items():
            for context in [0, *self.contexts]:
                for scope, id in ((scope, ids[scope]) for scope in scopes):
                    stored = self.profiles[0].values.get(context, {}).get(self.sums[name][scope], 0)
                    assert abs(stored - sum(blocks[context].get(id, {}).values())) <= 1e-9 * stored

    def check_scopes(self, scopes=("function", "lex_aware")):
        """The exclusive values follow from the inclusive ones."""
        for ids in self.metrics.values():
            def stored(number, scope):
                return self.threads[-1].values.get(number, {}).get(ids[scope], 0)

            function = {number: stored(number, "execution") for number in self.contexts}
            for number, context in self.contexts.items():
                if context.parent:
                    function[context.parent] -= stored(number, "execution")
            lines = dict(function)
            for number, context in reversed(self.contexts.items()):
                if context.passes:
                    function[context.parent] += function[number]
                    lines[context.parent] += lines[number] if context.type != LOOP else 0
            for number, context in self.contexts.items():
                lexical = function[number] if context.type == FUNCTION else lines[number]
                for scope in scopes:
                    expected = function[number] if scope == "function" else lexical
                    assert stored(number, scope) == approx(expected, rel=1e-9, abs=1e-9)
