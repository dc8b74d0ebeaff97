# Rewrites the reference page from the table of operations. A test fails while the page is out of date.
.PHONY: reference
reference: $(BUILD)/freqnormd
	$< --reference >$(BUILD)/reference.md
	mv $(BUILD)/reference.md docs/reference.md
