"""Writes recordings as OpenHarmony's profiler, hiperf, does. It uses perf's file format with features of its own."""
from .perfabi import Feature, Field, Flag, Mode, Record, terminated
from .perfdata import PID, Recording
from .perfevent import BASIC_FIELDS, Event

KERNEL, MODULE, OLD_ELF, ELF, JAVA, SCRIPT = range(6)
SYMBOLS, DATE, OLD_STACKS, STACKS = 192, 194, 196, 197
SERVERS = 1 << 31
NO_ADDRESS = 2**64 - 1


class Hiperf(Recording):
    """With a `stack_feature`, call chains are stored in a table in that feature, as by hiperf's --dedup_stack."""

    def __init__(self, arch="aarch64", stack_feature=None, has_servers=False):
        fields = BASIC_FIELDS | (SERVERS | Field.STACK_USER if has_servers else 0)
        super().__init__(Event("hw-cpu-cycles", fields=fields, flags=Flag.MMAP | Flag.COMM))
        self.stack_feature, self.has_servers, self.files, self.nodes = stack_feature, has_servers, [], {}
        self.features.update({Feature.ARCH: self.text(arch), Feature.CMDLINE: self.text("hiperf record -d 1"),
                              DATE: self.text("Sat Aug  5 21:05:49 2017")})

    def text(self, text):
        return self.out.sized(terminated(text))

    def map_kernel(self, path, start, size):
        self.mmap(path, start, size, kind=Record.MMAP, mode=Mode.KERNEL, pid=0)

    def list_symbols(self, path, kind, symbols, code=(NO_ADDRESS, 0), build_id=""):
        """`code` is the code's address and its offset in the file. A symbol is an address, a size and a name."""
        entries = [self.out.pack("QI", address, size) + self.text(name) for address, size, name in symbols]
        self.files.append(self.text(path) + self.out.pack("IQQ", kind, *code) + self.text(build_id)
                          + self._counted(entries))
        self.features[SYMBOLS] = self._counted(self.files)

    def chain(self, *entries, mode=Mode.USER, pid=PID, servers=()):
        event, sample = self._stamp(pid=pid, ip=entries[1], callchain=() if self.stack_feature else entries)
        body = event.encode_sample(self.out, sample)
        if self.has_servers:  # they precede the size of the user stack
            body = body[:-8] + self.out.words(len(servers), *servers) + body[-8:]
        if self.stack_feature:
            body += self.out.words(len(entries) << 23 | self._store(pid, entries))
        self.add(Record.SAMPLE, body, mode)

    def _store(self, pid, entries):
        nodes, index = self.nodes.setdefault(pid, {}), 0
        for entry in filter(None, reversed(entries)):
            index = nodes.setdefault(entry >> 63 << 63 | index << 40 | entry % 2**40, len(nodes) + 1)
        self.features[self.stack_feature] = self._counted([
            self.out.pack("II", owner, 1 << 22) + self._counted([self.out.pack("IQ", at, node)
                                                                 for node, at in table.items()])
            for owner, table in self.nodes.items()])
        return index
