"""Reads a database and a log as docs/formats.md describes them, sharing nothing with the C code."""

import collections
import itertools
import struct
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import xxhash
import zstandard

MASK = 2**64 - 1
DIFFERENCES, DICTIONARY, FACTOR, SPLIT, TRACE = 1, 2, 4, 8, 16
checksum = xxhash.xxh3_64_intdigest


class Bytes:
    def __init__(self, data):
        self.data, self.at = data, 0

    def __bool__(self):
        return self.at < len(self.data)

    def take(self, size):
        assert self.at + size <= len(self.data)
        self.at += size
        return self.data[self.at - size:self.at]

    def rest(self):
        return self.take(len(self.data) - self.at)

    def varint(self):
        value = 0
        for shift in itertools.count(0, 7):
            (byte,) = self.take(1)
            value |= (byte & 127) << shift
            if byte < 128:
                return value

    def varints(self, count):
        return [self.varint() for _ in range(count)]

    def string(self):
        return self.take(self.data.index(0, self.at) + 1 - self.at)[:-1].decode()


def unzigzag(value):
    return value >> 1 ^ -(value & 1)


def decode(data, coding, first, rows):
    """The values of a chunk."""
    if not data:
        return [first] * rows
    chunk = Bytes(data)
    factor = chunk.varint() if coding & FACTOR else 1
    low = int.from_bytes(chunk.take(chunk.varint()), "little") if coding & SPLIT else 0
    frame = Bytes(zstandard.ZstdDecompressor().decompressobj().decompress(chunk.rest()))
    if coding & SPLIT:
        values = []
        for byte in frame.take(rows - 1):
            n = max(byte // 4 - 1, 0)
            values.append((byte - 4 * n) << n | low & (1 << n) - 1)
            low >>= n
    elif coding & DICTIONARY:
        words = frame.varints(frame.varint())
        values = [frame.varint() if byte == 255 else words[byte] for byte in frame.take(rows - 1)]
    else:
        values = frame.varints(rows - 1)
    assert not frame
    if coding & DIFFERENCES:
        return list(itertools.accumulate(
            values, lambda before, step: before + factor * unzigzag(step) & MASK, initial=first))
    return [first, *values]


def decode_trace(data, time, rows):
    """The (time, symbol, metric, weight) of a chunk of trace.blocks."""
    block = Bytes(data)
    factor, mask = block.varints(2)
    guesses = [block.varint() if mask >> bit & 1 else 0 for bit in range(16)]
    fields = []
    for coding in (0, DICTIONARY, SPLIT, SPLIT):
        first, size = block.varints(2)
        fields.append(decode(block.take(size), coding, first, rows))
    symbol = None
    for row, (metric, weight, stored, residual) in enumerate(zip(*fields)):
        guess = guesses[metric % 16]
        if row:
            time += factor * ((guess - 1 if guess else weight // factor) + unzigzag(residual))
        symbol = stored - 1 if stored else symbol
        yield time & MASK, symbol, metric, weight


def read_index(data):
    """Where it starts, and each column's coding, rows and chunks."""
    start, sealed, magic = struct.unpack("<QQ8s", data[-24:])
    assert data[:8] == magic == b"tviewcol" and checksum(data[start:-24]) == sealed
    index, columns = Bytes(data[start:-24]), {}
    for _ in range(index.varint()):
        name, (coding, rows, count) = index.string(), index.varints(3)
        columns[name] = coding, rows, list(struct.iter_unpack("<QQQII", index.take(32 * count)))
    return start, columns


class Database:
    def __init__(self, folder):
        manifest, data = (Path(folder, n).read_bytes() for n in ("manifest.xml", "columns.bin"))
        root = ElementTree.fromstring(manifest)
        assert (root.tag, root.get("version")) == ("tview-database", "1")
        self.run = root.find("run").attrib
        self.metrics = [metric.attrib for metric in root.iter("metric")]
        self.notes = [note.get("text") for note in root.iter("note")]
        self.columns = {}
        for name, (coding, rows, chunks) in read_index(data)[1].items():
            values = self.columns[name] = []
            for (row, first, at, size, low), (end, *_) in zip(chunks, [*chunks[1:], (rows,)]):
                chunk = data[at:at + size]
                assert checksum(chunk) & 0xffffffff == low
                values += (decode_trace(chunk, first, end - row) if coding == TRACE else
                           decode(chunk, coding, first, end - row))
        assert self.columns["manifest.checksum"] == [checksum(manifest)]
        text = self.columns["string_bytes.byte"]
        self.strings = [bytes(part).decode() for part in self.parts("strings.end", text)]

    def table(self, name):
        """Its rows, with the fields as attributes."""
        fields = {column.partition(".")[2]: values for column, values in self.columns.items()
                  if column.partition(".")[0] == name}
        return [collections.namedtuple(name, fields)(*row) for row in zip(*fields.values())]

    def parts(self, ends, rows):
        """`rows`, cut at the ends in a column."""
        return [rows[start:end] for start, end in itertools.pairwise([0, *self.columns[ends]])]


class Log:
    """The header, the definitions, and the costs by thread, metric and call path."""

    def __init__(self, path):
        data = Path(path).read_bytes()
        magic, version, self.is_traced = struct.unpack_from("<8sII", data)
        assert (magic, version) == (b"tviewlog", 1)
        self.pid, _, self.rank, self.ranks = struct.unpack_from("<IIiI", data, 32)
        self.command = Bytes(data[568:]).string()
        self.metrics, self.tables, self.rows = {}, {}, collections.defaultdict(list)
        self.costs, self.samples = collections.Counter(), 0
        streams, at = collections.defaultdict(list), 4096
        while at < len(data):
            magic, kind, stream, size, committed, is_sealed, sealed = struct.unpack_from(
                "<4sIIIIIQ", data, at)
            if magic == b"text":
                content = data[at + 32:at + 32 + committed]
                assert not is_sealed or checksum(content) == sealed
                streams[stream].append((kind, content))
            at += size if magic == b"text" else 4096
        for _, extents in sorted(streams.items()):
            self.modules, self.paths, self.names = {0: "", 1: ""}, [()], {0: ""}
            for kind, content in sorted(extents, key=lambda extent: extent[0]):
                read = {1: self.define, 2: self.trace, 3: self.total, 6: self.row, 7: self.row}
                records = Bytes(content)
                while records and kind in read:
                    read[kind](records)

    def define(self, records):
        kind, fields = records.varint(), Bytes(records.take(records.varint()))
        if kind == 1:
            number, decimals, _ = fields.varints(3)
            self.metrics[number] = (fields.string(), decimals)
        elif kind == 2:
            number, _ = fields.varint(), fields.string()
            self.modules[number] = fields.string()
        elif kind == 3:
            parent, module, offset = fields.varints(3)
            self.paths.append((*self.paths[parent], (self.modules[module], offset)))
        elif kind == 6:
            number, count = fields.varints(2)
            types = fields.varints(2 * count)[::2]
            name, _, *labels = (fields.string() for _ in range(2 + 2 * count))
            self.tables[number] = (name, dict(zip(labels[::2], types)))
        elif kind == 7:
            number = fields.varint()
            self.names[number] = fields.string()

    def trace(self, records):
        operand, kind = divmod(records.varint(), 8)
        records.varint()
        if kind == 3:
            self.thread = operand
        elif kind != 2:
            metric, weight = records.varints(2)
            self.costs[self.thread, metric, self.paths[operand]] += weight
            self.samples += kind == 0

    def total(self, records):
        thread, node, metric, _, value, samples = struct.unpack("<IIIIQQ", records.take(32))
        if metric != 2**32 - 1:
            self.costs[thread, metric, self.paths[node]] += value
            self.samples += samples

    def row(self, records):
        name, types = self.tables[records.varint()]
        fields = Bytes(records.take(records.varint()))
        row = {"thread": fields.varint()}
        row |= {field: fields.varint() for field, kind in types.items() if kind != 1}
        row |= {field: fields.string() for field, kind in types.items() if kind == 1}
        self.rows[name].append(row)
