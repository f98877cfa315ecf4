// Uses plain, array, aligned, sized and nothrow new and delete, and asks for too much.
// The new_handler must be called and bad_alloc must pass through whatever wraps the allocator.
#include "hazard.h"
#include <new>

struct alignas(256) Wide {
	char bytes[512];
};

static volatile size_t too_big = SIZE_MAX / 2;
static int handler_calls;

static void give_up_on_third_call()
{
	churn();
	if (++handler_calls == 3)
		std::set_new_handler(nullptr);
}

template <class Allocate> static void expect_bad_alloc(Allocate allocate)
{
	handler_calls = 0;
	std::set_new_handler(give_up_on_third_call);
	try {
		opaque(allocate());
		CHECK(false, "an impossible allocation returned");
	} catch (const std::bad_alloc &) {
		CHECK(handler_calls == 3, "the new_handler ran %d times", handler_calls);
	}
}

static Wide *aligned(Wide *wide)
{
	CHECK(wide && uintptr_t(opaque(wide)) % alignof(Wide) == 0, "misaligned object");
	return wide;
}

int main()
{
	while (within(0.35)) {
		delete aligned(new Wide);
		delete[] aligned(new Wide[40]);
		delete aligned(new (std::nothrow) Wide);
		operator delete(opaque(operator new(5000)), 5000);
		operator delete[](opaque(operator new[](0)));
		CHECK(!opaque(operator new(too_big, std::nothrow)), "nothrow new returned a block");
		expect_bad_alloc([] { return operator new(too_big); });
		expect_bad_alloc([] { return operator new[](too_big, std::align_val_t(64)); });
	}
	return ok();
}
