/* Creating and naming threads. */
#include "hooks/seccomp.h"
#include "os/pool.h"
#include "record/heap.h"
#include "retainers/handover.h"
#include "retainers/retainers.h"
#include "run/guest.h"
#include "run/real.h"
#include "run/thread.h"

#include <stdarg.h>
#include <sys/prctl.h>
#include <threads.h>

enum { MOST_ANCESTORS = 4 };

struct start {
	void *(*routine)(void *);
	struct handover handover;
	uint32_t base, ancestors;
	size_t stack_size;
};

static size_t stack_size_of(const pthread_attr_t *attributes)
{
	pthread_attr_t defaults;
	size_t size = 0;

	if (!attributes)
		pthread_attr_init(&defaults);
	pthread_attr_getstacksize(attributes ?: &defaults, &size);
	return size;
}

/* Null if the thread is to be started plainly. */
static NOINLINE struct start *prepare(void *(*routine)(void *), void *argument, const pthread_attr_t *attributes)
{
	struct slot *slot = guest_enter();

	if (!slot)
		return nullptr;

	struct walker *walker = &slot->walker;
	const struct position caller = ARCH_CALLER();
	struct start *start = pool_take(sizeof(*start));

	guest_load_unwinder(__builtin_return_address(0));
	gauge_settle(slot);
	if (start) {
		uint32_t creator = slot->ancestors < MOST_ANCESTORS ? walker_walk(walker, &caller, nullptr)
								    : tree_note(&walker->nodes, 0, RAW_NOTE_CUT);
		uint32_t base =
			tree_child(&walker->nodes, creator, modules_frame_of(RAW_TAG_THREAD, (uintptr_t)routine));

		*start = (struct start){
			routine, { .argument = argument }, base, slot->ancestors + 1, stack_size_of(attributes)
		};
		if (retainers_wanted)
			handover_begin(&start->handover);
	}
	guest_leave();
	return start;
}

static void discard(struct start *start)
{
	if (handover_end(&start->handover))
		pool_give(start, sizeof(*start));
}

static void after_creation(struct start *start, bool created)
{
	if (!threads_libc_has_claimed)
		threads_claim_signal();
	if (!created && start && guest_enter()) {
		discard(start);
		guest_leave();
	}
}

/* The thread's descriptor lies at the top of its stack's mapping, so the lowest pages may be its guard. */
static NOINLINE struct start arrive(struct start *passed)
{
	struct start start = *passed;
	struct slot *slot = guest_enter_new_thread(start.base);
	uintptr_t top = (uintptr_t)pthread_self(), here = (uintptr_t)__builtin_frame_address(0);

	if (!slot)
		return start;
	discard(passed);
	walker_set_base(&slot->walker, start.base);
	slot->ancestors = start.ancestors;
	if (top - here + 2UL * ARCH_PAGE < start.stack_size) {
		slot->walker.stack_start = top - start.stack_size + 2UL * ARCH_PAGE;
		slot->walker.stack_end = top;
	}
	guest_leave();
	return start;
}

static STACK_ENTRY void *run_thread(void *passed)
{
	struct start start = arrive(passed);
	void *result = start.routine(start.handover.argument);

	NO_TAIL_CALL();
	return result;
}

static STACK_ENTRY int run_c11_thread(void *passed)
{
	struct start start = arrive(passed);
	int result = ((thrd_start_t)(void (*)(void))start.routine)(start.handover.argument);

	NO_TAIL_CALL();
	return result;
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *), void *argument)
{
	struct start *start = prepare(routine, argument, attributes);
	int error = NEXT(pthread_create)(thread, attributes, start ? run_thread : routine, start ?: argument);

	after_creation(start, !error);
	return error;
}

EXPORT int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
	struct start *start = prepare((void *(*)(void *))(void (*)(void))routine, argument, nullptr);
	int result = NEXT(thrd_create)(thread, start ? run_c11_thread : routine, start ?: argument);

	after_creation(start, result == thrd_success);
	return result;
}

static void rename_thread(pthread_t thread, const char *name)
{
	struct slot *slot = guest_is_vfork_child() ? nullptr : guest_enter_if_started();

	if (!slot)
		return;
	slots_rename(slot, thread, name);
	slot_publish_cpu(slot);
	guest_leave();
}

EXPORT int pthread_setname_np(pthread_t thread, const char *name)
{
	int error = NEXT(pthread_setname_np)(thread, name);

	if (!error)
		rename_thread(thread, name);
	return error;
}

EXPORT int prctl(int option, ...)
{
	unsigned long words[4];
	va_list arguments;

	va_start(arguments, option);
	for (int i = 0; i < 4; i++)
		words[i] = va_arg(arguments, unsigned long);
	va_end(arguments);

	if (option == PR_SET_TSC && words[0] == PR_TSC_SIGSEGV) /* the vdso's clock would fault, even in a tick */
		PUBLISH(sys_read_clock, sys_read_clock_by_call);
	if (option == PR_SET_SECCOMP)
		seccomp_before(words[0], (const void *)words[1]);

	int result = NEXT(prctl)(option, words[0], words[1], words[2], words[3]);

	if (option == PR_SET_NAME && result == 0)
		rename_thread(pthread_self(), (const char *)words[0]);
	return result;
}
