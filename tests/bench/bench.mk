# `make bench` races the program against other engines and PyTorch; see docs/performance.md.

bench_venv := $(BUILD)/bench/venv
bench_python = $(or $(PYTHON),$(bench_venv)/bin/python)
# $(call bench_option,NAME,VARIABLE) passes a variable on if it is set.
bench_option = $(if $(value $2),--$1='$(subst ','\'',$(value $2))')
comma := ,
bench_trains = $(if $(WORK),$(filter train,$(subst $(comma), ,$(WORK))),train)

.PHONY: bench bench-speak bench-finetune bench-ranks

$(BUILD)/bench/train_steps: $(call objects_of,tests/bench/train_steps.c tests/support/synthetic.c) \
		$(BUILD)/internal.a
	@mkdir -p $(@D)
	$(LINK) $^ $(libraries) -o $@

$(addprefix $(BUILD)/bench/,floor finetune_steps): $(BUILD)/bench/%: \
		$(BUILD)/objects/tests/bench/%.o $(BUILD)/internal.a
	@mkdir -p $(@D)
	$(LINK) $^ $(libraries) -o $@

$(bench_venv)/ready: tests/bench/requirements.txt
	@recipes/packages.sh install bench
	@echo "Installing the peers in $(bench_venv)" >&2
	@python3 -m venv $(bench_venv)
	@$(bench_venv)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

bench: $(if $(PYTHON),,$(bench_venv)/ready)
	@recipes/packages.sh install build bench
	@$(MAKE) -s $(all_cores) $(BUILD)/asr $(BUILD)/bench/train_steps $(BUILD)/bench/floor
	@$(bench_python) tests/bench/transcription.py --asr=$(BUILD)/asr --floor=$(BUILD)/bench/floor \
		--folder=$(BUILD)/bench $(call bench_option,device,DEVICE) \
		$(call bench_option,model,MODEL) $(call bench_option,beam,BEAM) \
		$(call bench_option,threads,THREADS) $(call bench_option,work,WORK) \
		$(call bench_option,manifest,MANIFEST) $(call bench_option,length,LENGTH) \
		$(call bench_option,whisper-cpp,WHISPER_CPP) \
		$(call bench_option,whisper-cpp-model,WHISPER_CPP_MODEL)
	@$(if $(bench_trains),$(bench_python) tests/bench/training.py --program=$(BUILD)/bench/train_steps \
		$(call bench_option,threads,THREADS) $(call bench_option,steps,STEPS))

bench-finetune: $(if $(PYTHON),,$(bench_venv)/ready)
	@recipes/packages.sh install build bench
	@$(MAKE) -s $(all_cores) $(BUILD)/asr $(BUILD)/bench/finetune_steps
	@$(bench_python) tests/bench/finetuning.py --asr=$(BUILD)/asr \
		--program=$(BUILD)/bench/finetune_steps $(call bench_option,model,MODEL) \
		$(call bench_option,threads,THREADS) $(call bench_option,manifest,MANIFEST) \
		$(call bench_option,length,LENGTH) $(call bench_option,steps,STEPS)

bench-ranks:
	@recipes/packages.sh install build mpi
	@$(MAKE) -s $(all_cores) $(BUILD)/asr-mpi
	@tests/bench/ranks.sh $(BUILD)/asr-mpi '$(subst ','\'',$(value MANIFEST))'

VOICE ?= build/voice/parallel
bench-speak:
	@recipes/packages.sh install build bench
	@$(MAKE) -s $(all_cores) $(BUILD)/asr
	@python3 tests/bench/speaking.py --asr=$(BUILD)/asr $(call bench_option,voice,VOICE)
