/* Computes in a handler on an alternate stack with room for its own signal frame and little more.
 * A tick that arrived there would overflow it. */
#include "hazard.h"

static void compute(int)
{
	spin(20000000);
}

int main(void)
{
	size_t size = sysconf(_SC_MINSIGSTKSZ) + 1024;
	struct sigaction action = { .sa_handler = compute, .sa_flags = SA_ONSTACK };
	CHECK(sigaction(SIGUSR1, &action, nullptr) == 0, "sigaction: %m");
	CHECK(sigaltstack(&(stack_t){ .ss_sp = guarded_stack(16 << 12), .ss_size = size }, nullptr) == 0, "%m");
	for (int round = 0; round < 5; round++) {
		raise(SIGUSR1);
		work(0.04);
	}
	return ok();
}
