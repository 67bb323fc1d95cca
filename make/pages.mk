# make bench-pages  times drawing from float and packed pages; ARGS are pairs of a .mlod file and a count of instances

.PHONY: bench-pages

PAGES_BENCH = $(BUILD)/pages-bench

$(PAGES_BENCH): $(call objects,tests/gpu/bench_pages.c) $(VULKAN_HOST) $(SUPPORT) $(LIBRARY)
	$(call show,link) $(LINK) $(VULKAN_LIBS)

bench-pages: $(PAGES_BENCH) shaders
	@$(ANY_VULKAN) $(PAGES_BENCH) $(SPIRV) $(ARGS)
