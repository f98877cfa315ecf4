// The plugin of loads_cxx_plugin.c.
#include "hazard.h"
#include <stdexcept>
#include <vector>

static volatile size_t too_big = SIZE_MAX / 2;

static NOINLINE void fail_after(void (*callback)())
{
	std::vector<char> cleaned_up(300);
	opaque(cleaned_up.data());
	for (int i = 0; i < 8; i++)
		callback();
	throw std::runtime_error("expected");
}

extern "C" int count_catches(void (*callback)())
{
	int catches = 0;
	try {
		fail_after(callback);
	} catch (const std::runtime_error &) {
		catches++;
	}
	try {
		opaque(operator new(too_big));
	} catch (const std::bad_alloc &) {
		catches++;
	}
	return catches;
}
