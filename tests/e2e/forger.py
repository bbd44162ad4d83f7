"""Rewrites the texts of a database, as someone could who has read docs/formats.md."""

import itertools
import struct
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import zstandard

from format_reader import Database, checksum, read_index

CHUNK_ROWS = 16384
TEXTS = ("command", "origin", "name", "unit", "description", "text")


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def replace_columns(path, columns, claimed_coding=0):
    """The new chunks follow the old ones."""
    data = path.read_bytes()
    start, old = read_index(data)
    body, index = data[:start], varint(len(old))
    for name, (coding, rows, chunks) in old.items():
        if name in columns:
            values, coding, rows, chunks = columns[name], claimed_coding, len(columns[name]), []
            for row in range(0, rows, CHUNK_ROWS):
                rest = b"".join(map(varint, values[row + 1:row + CHUNK_ROWS]))
                chunk = rest and zstandard.compress(rest)
                chunks.append((row, values[row], len(body), len(chunk), checksum(chunk) % 2**32))
                body += chunk
        index += b"".join([name.encode(), b"\0", *map(varint, (coding, rows, len(chunks))),
                           *(struct.pack("<QQQII", *chunk) for chunk in chunks)])
    path.write_bytes(body + index + struct.pack("<QQ8s", len(body), checksum(index), b"tviewcol"))


def forge(folder, string, attribute=lambda name, text: text, source=lambda text: text):
    """
    Each function gives the new text for an old one: bytes, but for the manifest's. `string` also
    learns whether that one names a table, a field or a unit.
    """
    db, manifest = Database(folder), Path(folder, "manifest.xml")
    root = ElementTree.parse(manifest).getroot()
    for element in root:
        element.attrib.update({name: attribute(name, element.get(name))
                               for name in TEXTS if name in element.attrib})
    root.append(ElementTree.Element("note", text=attribute("text", "a note")))
    manifest.write_bytes(ElementTree.tostring(root, "utf-8"))
    labels = {*db.columns["tables.name"], *db.columns["fields.name"], *db.columns["fields.unit"]}
    strings = [text and string(text.encode(), number in labels) or b""
               for number, text in enumerate(db.strings)]
    sources = [source(bytes(text))
               for text in db.parts("sources.end", db.columns["source_bytes.byte"])]
    replace_columns(Path(folder, "columns.bin"), {
        "manifest.checksum": [checksum(manifest.read_bytes())],
        "strings.end": list(itertools.accumulate(map(len, strings))),
        "string_bytes.byte": b"".join(strings),
        "sources.end": list(itertools.accumulate(map(len, sources))),
        "source_bytes.byte": b"".join(sources)})
