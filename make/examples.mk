# The tool and the examples, all built on the packed headers.

COMMON = $(call objects,$(wildcard examples/common/*.c))

$(COMMON): | $(call needs,tool)
