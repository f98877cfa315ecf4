/* The door between the program and the recorder. Every hook goes in and out through it, and it starts whatever is
 * not running yet: the library, a forked child's profile, this thread's slot.
 * Context: anywhere. */
#ifndef PROF_GUEST_H
#define PROF_GUEST_H

#include "record/slot.h"

struct self {
	struct slot *slot;
	void *deleting;	 /* already booked by operator delete, which may pass it on to free */
	bool busy;	 /* inside the profiler, so allocations are ours and ticks are overhead */
	bool forwarding; /* inside an allocator, whose calls to itself must not be counted again */
	bool given_up;	 /* no slot could be had */
};

extern THREAD_LOCAL struct self self;

/* Note [Fork]
 * The state lives in a page that the kernel wipes in a child, so we notice even a fork that skips the atfork
 * handlers. The child inherits neither the file nor the pool; it keeps only what it knows of modules and unwind rules.
 * If a signal handler forks while we are at work, the child gets private copies to finish that work on.
 * A vfork child shares all of this with its parent, so what it may call (exec, _exit) checks the pid first. */
enum guest_state { GUEST_UNKNOWN, GUEST_RECORDING, GUEST_FORKED, GUEST_OFF };

extern HIDDEN uint8_t *guest_state;

struct slot *guest_enter_slowly(void);

/* Null if nothing is to be recorded; then do not call guest_leave(). */
static inline struct slot *guest_enter(void)
{
	if (UNLIKELY(self.busy))
		return nullptr;
	self.busy = true;
	SIGNAL_FENCE();
	if (LIKELY(self.slot && *guest_state == GUEST_RECORDING))
		return self.slot;
	self.busy = false;
	return guest_enter_slowly();
}

static inline void guest_leave(void)
{
	SIGNAL_FENCE();
	self.busy = false;
}

/* Like guest_enter(), but never starts the library: for calls that an allocator may make while it holds its locks. */
struct slot *guest_enter_if_started(void);

/* Like guest_enter(), but never creates a file: a forked child that has recorded nothing leaves none. */
struct slot *guest_enter_if_recording(void);

/* Like guest_enter(), in a thread whose start we saw. */
struct slot *guest_enter_new_thread(uint32_t base);

/* Finishes start-up, if `caller` shows that the loader can be used. The constructor passes null. */
void guest_load_unwinder(const void *caller);
extern HIDDEN bool guest_lacks_unwinder;

void guest_before_fork(void);
void guest_after_fork_in_parent(void);
void guest_after_fork_in_child(void);

/* Ends the profile, and all recording in this process and its descendants. */
void guest_stop_for_sandbox(void);

bool guest_is_vfork_child(void);

#endif
