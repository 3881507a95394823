# Each tests/fuzz/fuzz_NAME.c is a libFuzzer target that starts from tests/fuzz/seeds/NAME/.
# `make fuzz [ONLY=tests/fuzz/fuzz_NAME] [SECONDS=N]` runs each for that long. The inputs it
# grows, and any that crash, are kept beside the program in $(BUILD)/fuzz/tests/fuzz/.

SECONDS = 30
fuzz_names := $(patsubst tests/fuzz/fuzz_%.c,%,$(filter $(ONLY)%,$(wildcard tests/fuzz/fuzz_*.c)))
fuzz_runs := $(addprefix fuzz-run/,$(fuzz_names))

.PHONY: fuzz $(fuzz_runs)

$(BUILD)/tests/fuzz/fuzz_%: $(BUILD)/objects/tests/fuzz/fuzz_%.o $(BUILD)/internal.a
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer $^ $(libraries) -o $@

$(fuzz_runs): fuzz-run/%: $(BUILD)/tests/fuzz/fuzz_%
	@mkdir -p $<.corpus
	@$< -max_total_time=$(SECONDS) -timeout=10 -artifact_prefix=$<- $<.corpus \
		$(wildcard tests/fuzz/seeds/$*) >$<.log 2>&1 || { tail -n 60 $<.log; false; }
	@echo "ok fuzz_$*: $$(tail -n 1 $<.log)"

fuzz:
	$(if $(fuzz_runs),,$(error no fuzz target begins with '$(ONLY)'))
	@recipes/packages.sh install build fuzz
	$(MAKE) $(fuzz_runs) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link'
