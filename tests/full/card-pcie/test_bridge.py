"""The U55C wrapper, with a copier in place of the card."""

import itertools
import random

import cocotb
from cocotb.handle import HierarchyObject
from cocotb.triggers import Timer
from cocotbext.pcie.core.tlp import CplStatus, Tlp, TlpType
from cocotbext.pcie.xilinx.us.tlp import Tlp_us
from copier import BUSY, DONE_VECTOR, RAISE, READ_FAILED, READ_PORTS, SPARE, STATUS, WRITE_FAILED, Copier
from host import HIGH, NOWHERE, PENDING, TABLE, Host

test = cocotb.test(timeout_time=400, timeout_unit="us")
LOW = 0x1000


@test
async def the_bar_takes_one_or_two_dwords_and_refuses_the_rest(bench: HierarchyObject) -> None:
    async with Host(bench) as host:
        host.stall()
        data = random.randbytes(8)
        await host.bar.write(SPARE, data)
        for start, end in itertools.combinations(range(9), 2):
            assert await host.bar.read(SPARE + start, end - start) == data[start:end]
        assert await host.bar.read(SPARE, 0) == b""

        await host.bar.write(SPARE, bytes(2))
        await host.bar.write(SPARE, bytes(12))
        await host.bar.write(SPARE, bytes(100))
        for kind, size, status in [
            (TlpType.MEM_READ, 12, CplStatus.CA),
            (TlpType.MEM_READ_LOCKED, 4, CplStatus.UR),
            (TlpType.IO_READ, 4, CplStatus.UR),
        ]:
            request = Tlp_us()
            request.fmt_type, request.tag = kind, await host.root.alloc_tag()
            request.set_addr_be(host.function.bar_addr[0] + SPARE, size)
            host.device.cq_queue.put_nowait(request)
            completion = await host.root.recv_cpl(request.tag)
            assert (completion.status, completion.length, completion.byte_count) == (status, 0, size)
        assert await host.bar.read(SPARE, 8) == data


@test
async def a_write_may_start_and_end_at_any_dword(bench: HierarchyObject) -> None:
    async with Host(bench) as host:
        copier = Copier(host.bar, host.memory)
        for offset, dwords in itertools.product(range(8), (1, 2, 4, 5, 8, 11, 14, 15)):
            await copier.check(LOW + 4 * random.randrange(16), HIGH + 0x100 + 4 * offset, 4 * dwords)


@test
async def requests_keep_to_their_sizes_and_to_pages(bench: HierarchyObject) -> None:
    for payload, read_request in [(128, 512), (256, 128), (512, 256), (512, 4096)]:
        async with Host(bench, payload=payload) as host:
            await host.function.set_readrq((read_request // 128).bit_length() - 1)
            copier = Copier(host.bar, host.memory)
            await copier.check(HIGH + 0xF04, LOW + 0xDF8, 5000)
            host.stall()
            await copier.check(LOW + 0xFFC, HIGH + 0xFF4, 3000)
            assert 4 * max(write.length for write in host.writes) == payload
            assert 4 * max(read.length for read in host.reads) == min(read_request, 512)


@test
async def completions_may_be_split_and_in_any_order(bench: HierarchyObject) -> None:
    async with Host(bench) as host:
        host.stall()
        host.root.split_on_all_rcb = host.holding = True
        copier = Copier(host.bar, host.memory)
        data = await copier.prepare(LOW + 0x24, HIGH + 0x100, 12_000)
        await copier.start(LOW + 0x24, HIGH + 0x100, len(data))
        await host.until(lambda: len(host.held) == 16)
        assert len({read.tag for read in host.held}) == 16

        # The pieces of one read stay in order, and those of different reads are shuffled.
        pieces: dict[int, list[Tlp]] = {read.tag: [] for read in host.held}
        send = host.root.send

        async def collect(completion: Tlp) -> None:
            pieces[completion.tag].append(completion)

        host.root.send = collect
        await host.release()
        host.root.send = send
        turns = [tag for tag, completions in pieces.items() for _ in completions]
        assert len(turns) > 100
        for tag in random.sample(turns, len(turns)):
            await send(pieces[tag].pop(0))
        assert await copier.finish() == 0
        await copier.expect(HIGH + 0x100, data)


@test
async def a_bad_completion_is_a_read_error(bench: HierarchyObject) -> None:
    async with Host(bench) as host:
        copier = Copier(host.bar, host.memory)
        assert await copier.copy(NOWHERE, LOW, 2048) == READ_FAILED
        await copier.check(LOW, HIGH + 0x100, 1024)
        send = host.root.send

        async def poison_the_first_half(packet: Tlp) -> None:
            packet.ep = packet.fmt_type == TlpType.CPL_DATA and packet.byte_count == 512
            await send(packet)

        host.root.send = poison_the_first_half
        assert await copier.copy(LOW, HIGH, 512) == READ_FAILED
        host.root.send = send
        await copier.check(LOW, HIGH + 0x100, 1024)


@test
async def a_read_times_out_and_its_late_completion_is_dropped(bench: HierarchyObject) -> None:
    async with Host(bench) as host:
        copier = Copier(host.bar, host.memory)
        host.holding = True
        assert await copier.copy(LOW, HIGH, 8192) == READ_FAILED
        data = await copier.prepare(LOW + 0x8000, HIGH + 0x100, 8192)
        await copier.start(LOW + 0x8000, HIGH + 0x100, len(data))
        await host.until(lambda: len(host.held) == 32)
        # The old reads are answered first, while the new ones wait in the same slots.
        host.held.reverse()
        await host.release()
        assert await copier.finish() == 0
        await copier.expect(HIGH + 0x100, data)


@test
async def nothing_overtakes_a_write_that_waits_in_the_block(bench: HierarchyObject) -> None:
    async with Host(bench, payload=128) as host:
        copier, send = Copier(host.bar, host.memory), host.device.send

        async def delay_writes(packet: Tlp) -> None:
            if packet.is_posted():
                await Timer(400, "ns")
            await send(packet)

        host.device.send = delay_writes
        await copier.check(LOW, HIGH + 0x100, 512)
        await host.until(lambda: host.interrupts)
        data = await copier.prepare(LOW, HIGH + 0x100, 512)
        await copier.start(LOW, HIGH + 0x100, len(data))
        await host.until(lambda: host.interrupts == [DONE_VECTOR] * 2)
        await copier.expect(HIGH + 0x100, data)


@test
async def a_masked_vector_stays_pending(bench: HierarchyObject) -> None:
    async with Host(bench) as host:

        async def expect(interrupts: list[int], pending: int) -> None:
            await host.cycles(200)
            assert (sorted(host.interrupts), await host.bar.read_qword(PENDING)) == (interrupts, pending)
            host.interrupts.clear()

        await host.mask_vector(5, True)
        await host.bar.write_dword(RAISE, 0xFF)
        await expect([0, 1, 2, 3, 4, 6, 7], 1 << 5)
        await host.mask_function(True)
        await host.mask_vector(5, False)
        await host.bar.write_dword(RAISE, 1 << 2)
        await expect([], 1 << 5 | 1 << 2)
        await host.mask_function(False)
        await expect([2, 5], 0)
        await host.function.msix_set_enable(False)
        await host.bar.write_dword(RAISE, 1)
        await expect([], 1)


@test
async def a_message_that_the_block_fails_to_send_is_tried_again(bench: HierarchyObject) -> None:
    async with Host(bench) as host:
        capability = host.device.functions[0].msix_cap
        issue, answers = capability.issue_msix_interrupt, ["sent", "fail"]

        async def fail_once(address: int, data: int, **_: object) -> None:
            host.device.cfg_interrupt_msix_sent = getattr(host.block, f"cfg_interrupt_msi_{answers.pop()}")
            if not answers:
                await issue(address, data)

        capability.issue_msix_interrupt = fail_once
        await host.bar.write_dword(RAISE, 1 << 3)
        await host.cycles(300)
        assert (host.interrupts, answers) == ([3], [])


@test
async def without_bus_master_dma_fails_and_sends_nothing(bench: HierarchyObject) -> None:
    async with Host(bench) as host:
        copier = Copier(host.bar, host.memory)
        await host.function.clear_master()

        async def watch() -> None:
            await host.until(lambda: host.block.s_axis_rq_tvalid.value or host.block.cfg_interrupt_msix_int.value)
            raise AssertionError("the card sent a request")

        watcher = host.start(watch())
        assert await copier.copy(LOW, HIGH, 20_000) == READ_FAILED | WRITE_FAILED
        watcher.kill()
        await host.function.set_master()
        await host.until(lambda: host.interrupts)

        # In mid-transfer, the block drops requests that it has already taken.
        await copier.start(LOW, HIGH, 40_000)
        await host.until(lambda: len(host.writes) > 8)
        await host.function.clear_master()
        assert await copier.finish() == READ_FAILED | WRITE_FAILED
        await host.function.set_master()
        await copier.check(LOW, HIGH + 0x100, 10_000)


@test
async def every_memory_port_reaches_all_of_the_hbm(bench: HierarchyObject) -> None:
    async with Host(bench) as host:
        copier = Copier(host.bar, host.memory)
        for port in range(READ_PORTS):
            await copier.check_through_memory(LOW, (port << 30) + 0x1FFC0 + 4 * port, HIGH + 0x100, 4200, port)
        channels = bench.u_top.u_hbm.channels.value.integer
        assert [(channels >> 32 * port & 0xFFFF_FFFF).bit_count() for port in range(READ_PORTS)] == [3] * READ_PORTS

        # No two addresses share a place.
        places = [0, *(1 << bit for bit in range(5, 34))]
        data = await copier.prepare(LOW, HIGH + 0x100, 4 * len(places))
        for index, place in enumerate(places):
            await copier.copy(LOW + 4 * index, place, 4, writes=0)
        for index, place in enumerate(places):
            await copier.copy(place, HIGH + 0x100 + 4 * index, 4, reads=3)
        await copier.expect(HIGH + 0x100, data)


@test
async def a_function_reset_ends_dma(bench: HierarchyObject) -> None:
    async with Host(bench) as host:
        copier = Copier(host.bar, host.memory)
        await copier.start(LOW, HIGH, 100_000)
        await host.until(lambda: len(host.writes) > 8)
        host.holding = True
        await host.until(lambda: len(host.held) > 2)
        await host.start_function_reset()
        await host.cycles(100)
        assert host.block.cfg_flr_done.value == 0
        await host.end_function_reset()
        assert not await host.bar.read_dword(STATUS) & BUSY
        assert await host.bar.read_dword(TABLE + 12) == 1

        await host.enable()
        await host.release()
        await copier.check(LOW + 0x40000, HIGH + 0x100, 10_000)


@test
async def a_link_reset_during_dma_leaves_the_hbm_in_order(bench: HierarchyObject) -> None:
    # Each reset comes at another point of a burst.
    for turn, hot_reset in enumerate([False, True, True, True, False, True]):
        async with Host(bench, hot_reset=hot_reset) as host:
            copier = Copier(host.bar, host.memory)
            await copier.check_through_memory(LOW, 0x4000, HIGH + 0x100, 2048, 0)
            if turn % 2:
                await copier.start(0x4000, HIGH, 100_000, reads=0)
            else:
                await copier.start(0x4000, 0x100000, 100_000, reads=0, writes=0)
            await host.cycles(300 + 5 * turn)
            assert bench.u_top.u_hbm.busy.value != 0
