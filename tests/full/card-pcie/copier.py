"""Drives copier.sv through either wrapper."""

import random
import struct

from cocotbext.axi import AddressSpace, Window

RAISE, SOURCE, TARGET, DWORDS, START, SPARE, STATUS = 0x420, 0x800, 0x808, 0x810, 0x814, 0x818, 0x820
BUSY, READ_FAILED, WRITE_FAILED = 1, 2, 4
DONE_VECTOR = 1
READ_PORTS, WRITE_PORTS = 14, 5
# The lower numbers are memory's ports.
HOST_READS, HOST_WRITES = 15, 7
GUARD = b"\xa5" * 64


class Copier:
    def __init__(self, bar: Window, memory: AddressSpace) -> None:
        self.bar, self.memory = bar, memory

    async def start(
        self, source: int, target: int, size: int, reads: int = HOST_READS, writes: int = HOST_WRITES
    ) -> None:
        await self.bar.write_qword(SOURCE, source)
        await self.bar.write_qword(TARGET, target)
        await self.bar.write(DWORDS, struct.pack("<II", size // 4, writes << 4 | reads))

    async def finish(self) -> int:
        while (status := await self.bar.read_dword(STATUS)) & BUSY:
            pass
        return status

    async def copy(
        self, source: int, target: int, size: int, reads: int = HOST_READS, writes: int = HOST_WRITES
    ) -> int:
        await self.start(source, target, size, reads, writes)
        return await self.finish()

    async def prepare(self, source: int, target: int, size: int) -> bytes:
        """Fills the source with new data, and the target and its surroundings with a pattern."""
        data = random.randbytes(size)
        await self.memory.write(source, data)
        await self.memory.write(target - len(GUARD), GUARD[:1] * (size + 2 * len(GUARD)))
        return data

    async def expect(self, target: int, data: bytes) -> None:
        assert await self.memory.read(target - len(GUARD), len(data) + 2 * len(GUARD)) == GUARD + data + GUARD

    async def check(self, source: int, target: int, size: int) -> None:
        data = await self.prepare(source, target, size)
        assert await self.copy(source, target, size) == 0
        await self.expect(target, data)

    async def check_through_memory(self, source: int, place: int, target: int, size: int, port: int) -> None:
        data = await self.prepare(source, target, size)
        assert await self.copy(source, place, size, writes=port % WRITE_PORTS) == 0
        assert await self.copy(place, target, size, reads=port) == 0
        await self.expect(target, data)
