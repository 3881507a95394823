# `make sanitize-threads` runs the server's tests under ThreadSanitizer, and `make bench-serve` and
# `make bench-live` load it; see docs/performance.md.

.PHONY: sanitize-threads bench-serve bench-live

# The vector kernels only do arithmetic on what they are given, and would be many times slower.
ifneq ($(findstring -fsanitize=thread,$(CFLAGS)),)
$(call objects_of,$(filter src/kernels/x86/% src/kernels/arm/%,$(sources))): override CFLAGS += \
	-fno-sanitize=thread
endif

# A finding ends the server at once, and with a status that no test expects. The tests in a
# browser are slow, and reach no thread that the others do not.
sanitize-threads: export TSAN_OPTIONS = halt_on_error=1 exitcode=99
sanitize-threads:
	$(MAKE) check ONLY=$(or $(ONLY),tests/server) EXCEPT=%_page BUILD=$(BUILD)/threads \
		CFLAGS='-O1 -g -fsanitize=thread'

bench-serve:
	@recipes/packages.sh install build bench
	@$(MAKE) -s $(all_cores) $(BUILD)/asr
	@$(or $(PYTHON),python3) tests/bench/serving.py --asr=$(BUILD)/asr \
		$(call bench_option,model,MODEL) $(call bench_option,beam,BEAM) \
		$(call bench_option,threads,THREADS) $(call bench_option,manifest,MANIFEST) \
		$(call bench_option,requests,REQUESTS) $(call bench_option,clients,CLIENTS)

live_venv := $(BUILD)/bench/live-venv

$(live_venv)/ready:
	@recipes/packages.sh install bench
	@python3 -m venv $(live_venv)
	@$(live_venv)/bin/pip install --quiet --disable-pip-version-check 'openai[realtime]'
	@touch $@

bench-live: $(if $(PYTHON),,$(live_venv)/ready)
	@recipes/packages.sh install build bench
	@$(MAKE) -s $(all_cores) $(BUILD)/asr
	@$(or $(PYTHON),$(live_venv)/bin/python) tests/bench/live.py --asr=$(BUILD)/asr \
		$(call bench_option,model,MODEL) $(call bench_option,threads,THREADS) \
		$(call bench_option,manifest,MANIFEST) $(call bench_option,streams,STREAMS) \
		$(call bench_option,length,LENGTH) $(call bench_option,turns,TURNS)
