// Throws through generated x86-64 code whose unwind table is registered with the C++ runtime, as JIT compilers do.
// The runtime allocates while it holds its lock on those tables, so a walk that used it would wait for itself.
#include "hazard.h"
#include <stdexcept>

extern "C" void __register_frame(void *table);
extern "C" void __deregister_frame(void *table);

// clang-format off
static const unsigned char image[] = {
	// The code, at 0: void generated(void (*callback)())
	0x55,			// push %rbp
	0x48, 0x89, 0xe5,	// mov %rsp, %rbp
	0xff, 0xd7,		// call *%rdi
	0x5d,			// pop %rbp
	0xc3,			// ret
	// The CIE, at 8: pc-relative addresses; the CFA is rsp + 8, and the return address is below it
	20, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0,
	// The FDE, at 32: 8 bytes of code from 40 bytes back; after the push, the CFA is rsp + 16 and rbp is saved
	20, 0, 0, 0, 28, 0, 0, 0, 0xd8, 0xff, 0xff, 0xff, 8, 0, 0, 0, 0, 0x41, 0x0e, 16, 0x86, 2, 0, 0,
	0, 0, 0, 0,
};
// clang-format on

enum { TABLE_OFFSET = 8, PAGE = 4096 };

static NOINLINE void work_and_throw()
{
	for (int i = 0; i < 8; i++)
		churn();
	throw std::runtime_error("expected");
}

static NOINLINE bool is_caught(void (*generated)(void (*)()))
{
	try {
		generated(work_and_throw);
	} catch (const std::runtime_error &) {
		return true;
	}
	return false;
}

int main()
{
	while (within(0.4)) {
		char *text = guarded_stack(PAGE);
		memcpy(text, image, sizeof image);
		CHECK(mprotect(text, PAGE, PROT_READ | PROT_EXEC) == 0, "mprotect: %m");
		__register_frame(text + TABLE_OFFSET);
		for (int call = 0; call < 20; call++)
			CHECK(is_caught(reinterpret_cast<void (*)(void (*)())>(text)), "nothing was thrown");
		__deregister_frame(text + TABLE_OFFSET);
		munmap(text - PAGE, 3 * PAGE);
	}
	return ok();
}
