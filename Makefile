# Fronts Meson (C++ and RTL) and Cargo (Rust). Every target does the set-up that it needs.

PREFIX ?= /usr/local
PARAMS ?= paper
FIDELITY ?= lockstep
# A regular expression that picks benchmarks.
FILTER ?=
# 1 paces the drive in bench-guest, so that its wall time follows its device time.
PACE ?=
# Long checks for test-full, and fuzz targets. Empty picks all.
CHECKS ?=
TARGET ?=
# The board whose core synth estimates. Empty picks each paper's core.
BOARD ?=
# For each fuzz target. INPUT replays one file instead.
SECONDS = 60
INPUT ?=

cargo = tools/cargo.sh
bench = env TORUSDRIVE_PARAMS=$(PARAMS) CRITERION_HOME=build/criterion
# The test binaries in the crates' own folders.
crate_tests = $(notdir $(basename $(wildcard middleware/*/*/tests/*.rs)) \
	$(patsubst %/main.rs,%,$(wildcard middleware/*/*/tests/*/main.rs)))
# The modules of tests/tests/drive and tests/tests/cli that check leaves to test.
slow_modules = card card_projects cores crashes damage examples full_size

.PHONY: all seal kits demo matrix logistic mnist check test test-sanitized test-paper test-full fuzz lint docs synth bench bench-guest bench-host bench-speed bench-rings bench-io install dist clean
.NOTPARALLEL:

all:
	@tools/build.sh

demo: all
	build/bin/torusdrive vm --fidelity $(FIDELITY) -- torusdrive demo --params $(PARAMS)

# SEAL, where build/bin/torusdrive finds it. Only BFV's and CKKS's workloads, tests and benchmarks need it.
seal: all
	@python=$$(tools/setup/seal.sh) && ln -sfn "$$python" build/lib/torusdrive/python

# The card's firmware and the synthesizer. The programs set each up when they first need it, but an installed copy cannot.
kits:
	@tools/kit.sh card && tools/kit.sh synth

matrix: seal
	build/bin/torusdrive ring matrix --fidelity $(FIDELITY)

logistic: seal
	data=$$(tools/setup/datasets.sh) && build/bin/torusdrive ring logistic "$$data/health.csv" --fidelity $(FIDELITY)

mnist: seal
	data=$$(tools/setup/datasets.sh) && build/bin/torusdrive ring mnist "$$data/digits.csv" --fidelity $(FIDELITY)

check: all
	tools/setup/packages.sh test
	meson test -C build/meson --print-errorlogs --no-suite card
	$(cargo) test --release --locked --workspace --lib --bins $(crate_tests:%=--test %)
	$(cargo) test --release --locked --workspace --test drive --test cli -- $(slow_modules:%=--skip %::)

test: seal kits
	tools/setup/packages.sh test
	tests/setup.sh
	meson compile -C build/meson rtl-benches
	meson test -C build/meson --print-errorlogs
	$(cargo) test --release --locked --workspace --no-fail-fast

test-sanitized:
	tools/sanitize.sh

test-paper: all
	TORUSDRIVE_PARAMS=paper $(cargo) test --release --locked --workspace --test drive -- \
		exact:: table6:: approximate:: --test-threads=1 --nocapture

test-full: all
	@tools/full-checks.sh $(CHECKS)

fuzz:
	@tools/fuzz.sh $(if $(INPUT),replay $(TARGET) '$(INPUT)',$(SECONDS) $(TARGET))

synth: all
	@tools/synth.sh $(if $(BOARD),'$(BOARD)')

lint:
	@tools/lint.sh

docs:
	@tools/docs.sh

# Status 3 means that FILTER matches nothing in one suite, and it need not match in all four.
bench: unmatched = || [ $$? = 3 ]
bench: bench-guest bench-host bench-speed bench-rings

# Each place keeps a baseline of its own, so that criterion compares a run with the last one of its kind.
bench-guest: all
	$(bench) build/bin/torusdrive vm --fidelity $(FIDELITY) $(if $(filter-out 0,$(PACE)),--pace) -- torusdrive-bench --bench \
		--save-baseline guest '$(or $(FILTER),/(bootstrap|hom|return|multiply|small-keys))' $(unmatched)

# The device time is the same as in the guest, so by default this only sets the drive beside tfhe-rs.
bench-host: all
	$(bench) $(if $(TORUSDRIVE_DEVICE),,TORUSDRIVE_FIDELITY=$(FIDELITY)) build/bin/torusdrive-bench --bench \
		--save-baseline host '$(or $(FILTER),^(wall|tfhe-rs).*/bootstrap)' $(unmatched)

# The speed table starts its own emulators, whatever FIDELITY and TORUSDRIVE_DEVICE say.
bench-speed: all
	peer=$$(tools/peer.sh) && $(bench) TORUSDRIVE_PEER=$$peer build/bin/torusdrive-bench --speed '$(FILTER)' $(unmatched)

bench-rings: seal
	$(bench) $(if $(TORUSDRIVE_DEVICE),,TORUSDRIVE_FIDELITY=$(FIDELITY)) TORUSDRIVE_SUITE=rings build/bin/torusdrive-bench \
		--bench '$(FILTER)' $(unmatched)

bench-io: all
	benches/io-rate.sh

# Under sudo it only copies, so that the build and the set-up stay the user's.
install: $(if $(SUDO_USER),,all)
	tools/install.sh '$(DESTDIR)$(PREFIX)'

dist: all
	tools/dist.sh

clean:
	rm -rf build target
