#include "os/arch.h"

#include <string.h>

enum { KERNEL_SA_RESTORER = 0x04000000 };

void arch_restore_rt(void);

#define FUNCTION(name, body)                                                                                           \
	".pushsection .text\n.globl " name "\n.hidden " name "\n.type " name ", @function\n" name ":\n" body           \
	".size " name ", . - " name "\n.popsection\n"

__asm__(FUNCTION("arch_registers_here", ".cfi_startproc\n"
					"mov %rbx, 24(%rdi)\n"
					"mov %rbp, 48(%rdi)\n"
					"lea 8(%rsp), %rax\n"
					"mov %rax, 56(%rdi)\n"
					"mov %r12, 96(%rdi)\n"
					"mov %r13, 104(%rdi)\n"
					"mov %r14, 112(%rdi)\n"
					"mov %r15, 120(%rdi)\n"
					"mov (%rsp), %rax\n"
					"dec %rax\n"
					"mov %rax, 128(%rdi)\n"
					"ret\n"
					".cfi_endproc\n"));

__asm__(FUNCTION("arch_call_on_stack", ".cfi_startproc\n"
				       "push %rbp\n"
				       ".cfi_def_cfa_offset 16\n"
				       ".cfi_offset %rbp, -16\n"
				       "mov %rsp, %rbp\n"
				       ".cfi_def_cfa_register %rbp\n"
				       "mov %rdx, %rsp\n"
				       "call *%rsi\n"
				       "leave\n"
				       ".cfi_def_cfa %rsp, 8\n"
				       "ret\n"
				       ".cfi_endproc\n"));

/* Debuggers know a signal frame by these very bytes. */
__asm__(FUNCTION("arch_restore_rt", "movq $15, %rax\nsyscall\n"));

void arch_set_restorer(struct kernel_action *action)
{
	action->flags |= KERNEL_SA_RESTORER;
	action->restorer = arch_restore_rt;
}

bool arch_is_signal_return(uintptr_t address)
{
	static const unsigned char code[] = { 0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05 };

	return memcmp((const void *)address, code, sizeof(code)) == 0;
}

void arch_registers_of(const ucontext_t *context, struct registers *registers)
{
	static const unsigned char order[ARCH_REGISTERS] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
							     REG_RBP, REG_RSP, REG_R8,	REG_R9,	 REG_R10, REG_R11,
							     REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP };

	for (int i = 0; i < ARCH_REGISTERS; i++)
		registers->value[i] = (uintptr_t)context->uc_mcontext.gregs[order[i]];
}

uintptr_t arch_coroutine_exit(void)
{
	uintptr_t stack[16];
	ucontext_t context = { .uc_stack = { .ss_sp = stack, .ss_size = sizeof(stack) } };

	makecontext(&context, arch_restore_rt, 0);
	return *(const uintptr_t *)context.uc_mcontext.gregs[REG_RSP];
}

extern const int32_t listed_loads[] __asm__("__start_listed_loads") __attribute__((weak, visibility("hidden")));
extern const int32_t listed_loads_end[] __asm__("__stop_listed_loads") __attribute__((weak, visibility("hidden")));

bool arch_follows_listed_load(uintptr_t pc)
{
	for (const int32_t *offset = listed_loads; (uintptr_t)offset < (uintptr_t)listed_loads_end; offset++)
		if ((uintptr_t)offset + (uintptr_t)(intptr_t)*offset == pc)
			return true;
	return false;
}
