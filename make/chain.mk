# The benchmark of chains reads model files.
$(BUILD)/tests/bench/chain: $(call objects,examples/common/model.c examples/common/files.c)
$(BUILD)/tests/bench/chain: LDLIBS += $(MODEL_LIBS)
