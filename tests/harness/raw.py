"""Reads a profile's records as prof.raw(5) describes them, for what the report does not show."""
import collections
import struct

STRING, MODULE, THREAD, NODE, ROW, HISTORY, CENSUS, MARK, TICK, HOLDER = range(1, 11)
TAG_CALL, TAG_MAIN, TAG_THREAD, TAG_REGION, TAG_NOTE = range(5)
HEAP = 1

Frame = collections.namedtuple("Frame", "tag module value")
Row = collections.namedtuple("Row", "node thread detail measure kind size_class flags amount count")


class Raw:
    def __init__(self, path):
        self.data = path.read_bytes()
        self.offsets = collections.defaultdict(list)  # of the records, by chunk kind
        magic, self.version, chunk, end = struct.unpack_from("<8sIIQ", self.data)
        assert magic == b"LIBPROF\n"
        while chunk < end:
            kind, record_size, capacity, used = struct.unpack_from("<4I", self.data, chunk)
            self.offsets[kind] += range(chunk + 16, chunk + 16 + used, used if kind == STRING else record_size)
            chunk += 16 + capacity

    def records(self, kind, layout):
        return [struct.unpack_from(layout, self.data, offset) for offset in self.offsets[kind]]

    def rows(self):
        return map(Row._make, self.records(ROW, "<3I4B2Q"))

    def load_biases(self):
        """By module number."""
        return {0: 0} | dict(self.records(MODULE, "<I12xQ"))

    def frames(self, node):
        """Leaf first."""
        while node:
            word, node = struct.unpack_from("<QI", self.data, 8 * node)
            yield Frame(word >> 61, word >> 47 & (1 << 14) - 1, word & (1 << 47) - 1)
