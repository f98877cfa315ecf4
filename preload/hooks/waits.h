/* What the hooks of --waits share: the way past them when it is off, and the timing of one call.
 * Context: anywhere. Nothing here starts the library, changes errno or is a cancellation point.
 *
 * Note [A wait that never returns]
 * Cancellation, or a handler's longjmp, may leave a blocking call. So a wait lives on its caller's stack, is
 * announced before it begins (record/waiting.h) and recorded once it is over, both with signals blocked. */
#ifndef PROF_WAITS_H
#define PROF_WAITS_H

#include "run/guest.h"
#include "run/real.h"
#include "run/settings.h"

struct messages {
	uint64_t count, bytes, largest;
};

enum wait_trait {
	WAIT_BRIEF = 1 << 0, /* it ends by itself, or shows in the ticks if it does not: no need to announce it */
	WAIT_INSIDE_LIBC = 1 << 1,
};

struct wait {
	const char *call;
	enum raw_wait kind;
	unsigned traits;
	uint64_t start_ns;   /* 0 if it began while paused */
	uint64_t off_cpu_ns; /* of the thread, at the start */
	struct messages sent, received;
};

/* False if the call is not to be recorded; then do not call wait_end(). */
bool wait_begin(struct wait *wait, const char *call, enum raw_wait kind, unsigned traits);
void wait_end(const struct wait *wait);

static inline void messages_add(struct messages *messages, uint64_t bytes)
{
	messages->count++;
	messages->bytes += bytes;
	messages->largest = bytes > messages->largest ? bytes : messages->largest;
}

/* Kept together and small, away from the pages that every run touches. */
#define WAITS_ONLY __attribute__((cold))

#define UNWRAP(...) __VA_ARGS__

/* Defines `symbol`, which stands in for `next`. The block that follows runs under --waits alone, and sees the
 * parameters, `real` and `call`. Without --waits, each call after the first is one test and a jump. */
#define WAIT_HOOK_AS(symbol, next, type, name, parameters, arguments)                                                  \
	typedef type name##_function parameters;                                                                       \
	static name##_function *direct_##name;                                                                         \
	static ALWAYS_INLINE type watch_##name(name##_function *real, const char *call, UNWRAP parameters);            \
	static NOINLINE WAITS_ONLY type choose_##name parameters                                                       \
	{                                                                                                              \
		name##_function *real = next;                                                                          \
		if (LIKELY(settings.options.waits))                                                                    \
			return watch_##name(real, #name, UNWRAP arguments);                                            \
		if (LOAD(*guest_state) != GUEST_UNKNOWN && !settings.options.waits)                                    \
			PUBLISH(direct_##name, real);                                                                  \
		return real arguments;                                                                                 \
	}                                                                                                              \
	EXPORT name##_function symbol;                                                                                 \
	type symbol parameters                                                                                         \
	{                                                                                                              \
		name##_function *direct = __atomic_load_n(&direct_##name, __ATOMIC_RELAXED);                           \
		return LIKELY(direct) ? direct arguments : choose_##name arguments;                                    \
	}                                                                                                              \
	static ALWAYS_INLINE type watch_##name(name##_function *real, [[maybe_unused]] const char *call,               \
					       UNWRAP parameters)

#define WAIT_HOOK(type, name, parameters, arguments)                                                                   \
	WAIT_HOOK_AS(name, NEXT_NAMED(#name), type, name, parameters, arguments)

/* In a hook's block, makes the real call and gives its result. `count_messages` sees `result` and `wait`. */
#define TIMED(kind, arguments, count_messages) TIMED_AS(kind, 0, arguments, count_messages)
#define TIMED_AS(kind, traits, arguments, count_messages)                                                              \
	({                                                                                                             \
		struct wait wait;                                                                                      \
		bool watched = wait_begin(&wait, call, kind, traits);                                                  \
		auto result = real arguments;                                                                          \
		if (watched) {                                                                                         \
			count_messages;                                                                                \
			wait_end(&wait);                                                                               \
		}                                                                                                      \
		result;                                                                                                \
	})

/* The whole hook, for a call that only waits. */
#define BLOCKING(kind, type, name, parameters, arguments)                                                              \
	WAIT_HOOK(type, name, parameters, arguments)                                                                   \
	{                                                                                                              \
		return TIMED(kind, arguments, );                                                                       \
	}

#endif
