"""Seeds for experiment.c."""

from pathlib import Path

from seeds import pack
from test_import_experiment import EARLY, write

WORDS = [b'<M n="2" v="1"/>', b'<M n="6" v="1e-19"/>', b'<S l="3">', b"</S>", b'<L l="12">',
         b"</L>", b'<PF n="4">', b"</PF>", b'<A n="7">', b"</A>", b' v="raw"', b' v="derived"',
         b' t="inclusive"', b' partner="1"', b' md="x"', b"1.8e19", b"-1", b"&#10;", b" (I)",
         b" #2", b'<Metric i="8" n="GKER (sec):Sum"/>', b'<MetricDB n="x (I)" db-id="0"/>',
         b"<SecFlatProfile/>", b"<SecCallPathProfileData/>", b'<!ENTITY a "b">', b"<![CDATA["]


def seeds() -> list[bytes]:
    write()
    xml = Path("given/experiment.xml").read_bytes()
    ranks = [path.read_bytes() for path in sorted(Path("given").glob("*.metric-db"))]
    return [xml, pack(xml, *ranks), pack(xml, ranks[0], ranks[1], ranks[0]), EARLY.encode()]
