# The rules of card.sh. The firmwares' C library is picolibc, and their C++ library is the part of libc++ that lives in
# its headers. Those must come before picolibc's, so they cannot be system headers, and libc++ 19 has a warning about a
# null pointer.

work = build/rv32
target = -march=rv32im -mabi=ilp32 --specs=picolibc.specs
flags = $(target) -std=gnu++17 -O2 -Wall -Wextra -Werror -Wno-nonnull -fno-exceptions -fno-rtti -fno-threadsafe-statics \
	-ffunction-sections -fdata-sections -nostdinc++ -I systemc/firmware/card -I /usr/include/c++/v1 -I . -I $(work)
# The ROM ends where card::kProfileStart is. The stack has what lies above the heap.
layout = __flash=0 __flash_size=248K __ram=0x10000000 __ram_size=4M __heap_end=__ram+__ram_size-64K

shared = $(wildcard systemc/protocol/*.cc) systemc/firmware/card/processor.cc systemc/firmware/card/runtime.cc
engine = $(wildcard systemc/firmware/*.cc systemc/firmware/rings/*.cc) $(addprefix systemc/firmware/card/,driver.cc engine.cc units.cc)
include qemu-dev/card/firmware/sources.mk
objects = $(patsubst %.cc,$(work)/%.o,$(shared) $(1))

copies = $(patsubst rtl/card/%,$(KIT)/rtl/%,$(shell find rtl/card -type f))
all: $(KIT)/engine.bin $(KIT)/controller.bin $(KIT)/VexRiscv.v $(copies)
	rm -f $(filter-out $(copies),$(shell find $(KIT)/rtl -type f 2>/dev/null))

$(KIT)/rtl/%: rtl/card/%
	install -D -m 644 $< $@

# What the ROMs hold for `core synth`. Any words give the same figures, and these keep its cache when the firmware changes.
all: $(KIT)/filler/engine.hex $(KIT)/filler/controller.hex
$(KIT)/filler/%.hex:
	mkdir -p $(@D)
	python3 -c 'import random; random.seed("$*"); print(random.randbytes(1 << 18).hex("\n", 32))' >$@

# The wrappers, for `card export`.
shells = $(patsubst rtl/%,$(KIT)/%,$(shell find $(addprefix rtl/shells/,common f2 u55c) -type f))
all: shells
.PHONY: shells
shells: $(shells)
	rm -f $(filter-out $(shells),$(shell find $(KIT)/shells -type f 2>/dev/null))

$(KIT)/shells/%: rtl/shells/%
	install -D -m 644 $< $@

$(work)/tools: tools/setup/packages.sh
	tools/setup/packages.sh card
	mkdir -p $(@D) && touch $@

$(KIT)/VexRiscv.v: tools/setup/vexriscv.sh | $(work)/tools
	core=$$($<) && install -m 644 "$$core"/VexRiscv.* $(KIT)

$(work)/systemc/protocol/instruction_table.inc: systemc/protocol/instructions.py systemc/protocol/instructions.toml
	mkdir -p $(@D) && python3 $^ $@

# Or the compiler would turn the loops of memcpy and memset into calls of themselves.
$(work)/systemc/firmware/card/runtime.o: flags += -fno-tree-loop-distribute-patterns -O3

# The engine is optimized as a whole, with its hot functions side by side and their cold paths elsewhere, since the
# instruction cache is small.
$(patsubst %.cc,$(work)/%.o,$(engine)): flags += -flto -freorder-blocks-and-partition
$(work)/engine.elf: link_flags = -O2 -flto -flto-partition=one

$(work)/%.o: %.cc | $(work)/tools $(work)/systemc/protocol/instruction_table.inc
	mkdir -p $(@D)
	riscv64-unknown-elf-g++ $(flags) -MMD -MP -c $< -o $@

$(work)/engine.elf: $(call objects,$(engine))
$(work)/controller.elf: $(call objects,$(controller))
$(work)/%.elf:
	riscv64-unknown-elf-gcc $(target) $(link_flags) $(layout:%=-Wl,--defsym=%) $^ -o $@

$(KIT)/%.bin: $(work)/%.elf
	riscv64-unknown-elf-objcopy -O binary $< $@

-include $(patsubst %.o,%.d,$(call objects,$(engine) $(controller)))
