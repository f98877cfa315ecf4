// Known costs under names that trouble file formats. Build it without debug information, so that the symbols count.
// With an argument, grows() allocates three times as much.
#include "cpu_time.h"

#include <cstdlib>
#include <initializer_list>
#include <prof.h>
#include <pthread.h>

#define TIMES_10(text) text text text text text text text text text text
#define APART __attribute__((noinline))

static void *volatile block;

[[gnu::always_inline]] static inline void allocate(size_t kilobytes, bool keep = false)
{
	block = std::malloc(1000 * kilobytes);
	if (!keep)
		std::free(block);
	block = nullptr;
}

[[gnu::always_inline]] static inline void burn(long milliseconds)
{
	FOR_CPU_SECONDS((double)milliseconds / 1000)
		for (volatile int i = 0; i < 200000; i = i + 1) {
		}
}

#define NAMED(function, symbol, kilobytes)                                                                             \
	void function() __asm__("\"" symbol "\"");                                                                     \
	APART void function()                                                                                          \
	{                                                                                                              \
		allocate(kilobytes, true);                                                                             \
	}

NAMED(with_operator, "Pool::operator new(unsigned long)", 110)
NAMED(with_namespace, "(anonymous namespace)::g()", 120)
NAMED(with_hash, "f()::{lambda()#1}", 130)
NAMED(with_semicolon, "<W<[u8; 4]>>::show", 140)
NAMED(with_number, "worker 2", 150)
NAMED(with_length, TIMES_10(TIMES_10(TIMES_10("length"))), 160)
NAMED(with_stray_byte, "bad\xff_byte", 170)
NAMED(with_markup, "</script><!--<script><img src=x>&amp;", 180)
NAMED(with_wide_space, "caf\u00e9\u00a0au\u2003lait", 190)

extern "C" APART void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	allocate(1);
}

extern "C" APART void spike()
{
	allocate(5000);
}

extern "C" APART void grows(int times)
{
	allocate(300 * times);
}

extern "C" APART void *helper(void *)
{
	pthread_setname_np(pthread_self(), "<b>helper</b>");
	burn(100);
	allocate(400);
	return nullptr;
}

extern "C" APART void spin()
{
	burn(200);
}

int main(int argc, char **)
{
	pthread_t thread;

	for (auto function : { with_operator, with_namespace, with_hash, with_semicolon, with_number, with_length,
			       with_stray_byte, with_markup, with_wide_space })
		function();
	recurse(49);
	spike();
	prof_mark("<i>half way</i>");
	spin();
	grows(argc > 1 ? 3 : 1);
	pthread_create(&thread, nullptr, helper, nullptr);
	return pthread_join(thread, nullptr);
}
