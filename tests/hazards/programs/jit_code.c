/* Runs generated x86-64 code that has no unwind information and uses rbp as a data register,
 * here for the address of an inaccessible page. A stack walk must stop rather than fault. */
#include "hazard.h"

/* void *generated(void (*callback)(void), void *data, unsigned steps): returns data. */
static const unsigned char code[] = {
	0x55,		  /* push %rbp      */
	0x48, 0x89, 0xf5, /* mov %rsi, %rbp */
	0x56,		  /* push %rsi      */
	0x56,		  /* push %rsi      */
	0xff, 0xca,	  /* 1: dec %edx    */
	0x75, 0xfc,	  /* jnz 1b         */
	0xff, 0xd7,	  /* call *%rdi     */
	0x48, 0x89, 0xe8, /* mov %rbp, %rax */
	0x5e,		  /* pop %rsi       */
	0x5e,		  /* pop %rsi       */
	0x5d,		  /* pop %rbp       */
	0xc3,		  /* ret            */
};

int main(void)
{
	size_t page = sysconf(_SC_PAGESIZE);
	while (within(0.4)) {
		char *text = mmap(nullptr, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		CHECK(text != MAP_FAILED, "mmap: %m");
		CHECK(mprotect(text, page, PROT_READ | PROT_WRITE) == 0, "mprotect: %m");
		memcpy(text, code, sizeof code);
		CHECK(mprotect(text, page, PROT_READ | PROT_EXEC) == 0, "mprotect: %m");

		void *(*generated)(void (*)(void), void *, unsigned) = (void *)text;
		for (int call = 0; call < 200; call++)
			CHECK(generated(churn, text + page, 20000) == text + page, "rbp changed");
		munmap(text, 2 * page);
	}
	return ok();
}
