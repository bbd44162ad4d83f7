"""Seeds for structure_file.c."""

from pathlib import Path

from seeds import PROGRAMS, output

WORDS = [b"<function name='f' address='1'>", b"</function>", b"<loop address='2'>", b"</loop>",
         b"<inline name='g' address='3'>", b"</inline>", b"<code spans='1+1:1'/>",
         b"<warning text='w'/>", b"<file id='1' path='/p'/>", b" vector-bits='512'", b"4294967295",
         b"ffffffffffffffff", b"&amp;", b"&#10;", b"&#x202e;", b"<!-- -->", b"<![CDATA[ ]]>",
         b"<!DOCTYPE structure [<!ENTITY e 'x'>]>", b"&e;", b" xmlns:a='b'", b"a:", b"\xef\xbb\xbf",
         b"\xc3\xa9", b" call-file='1'"]


def seeds() -> list[bytes]:
    found = []
    for source, *flags in (("struct_names.c", "-g"), ("struct_tiny.c", "-s"),
                           ("struct_tiny.c", "-g", "-xc++"),
                           ("struct_tiny.c", "-gsplit-dwarf", "-g")):
        output("clang", "-O2", "-w", "-shared", "-fPIC", "-nostdlib", *flags, PROGRAMS / source)
        for part in Path().glob("*.dwo"):  # for a warning
            part.unlink()
        found.append(output("struct", "-o-", "a.out"))
    return found
