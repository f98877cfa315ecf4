/* An allocator to preload after the profiler. It asks plain libunwind for the stack of every allocation under main or a
 * thread's routine, and counts them in the file `stacks`: words that spell one struct stack after another. */
#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <fcntl.h>
#include <libunwind.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { DEEPEST = 2000, BUCKETS = 1 << 16, FILE_SIZE = 1 << 28 };

struct stack {
	uint64_t allocations, bytes;
	struct stack *next;
	uint64_t depth;
	uintptr_t frames[]; /* leaf first: an address inside each instruction */
};

typedef int main_function(int, char **, char **);

static main_function *profilers_main;
static typeof(unw_backtrace) *plain_backtrace;
static struct dl_find_object profiler, shim;
static uintptr_t signal_return, coroutine_exit;
static struct stack *buckets[BUCKETS], *unused;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
[[gnu::tls_model("initial-exec")]] static thread_local bool ignoring;

static bool lies_in(const struct dl_find_object *object, const void *address)
{
	return address >= object->dlfo_map_start && address < object->dlfo_map_end;
}

/* Leaves out our frames and the profiler's, and what called the profiler's main or thread routine, or a coroutine. */
static void take_frames(struct stack *stack)
{
	static void *addresses[DEEPEST];
	int count = plain_backtrace(addresses, DEEPEST);
	uint64_t below_entry = 0;

	stack->depth = 0;
	for (int i = 1; i < count; i++) {
		bool interrupted = (uintptr_t)addresses[i - 1] == signal_return;

		if ((uintptr_t)addresses[i] == coroutine_exit)
			return;
		if (lies_in(&profiler, addresses[i]))
			below_entry = stack->depth;
		else if (!lies_in(&shim, addresses[i]))
			stack->frames[stack->depth++] = (uintptr_t)addresses[i] - !interrupted;
	}
	stack->depth = below_entry ?: stack->depth;
}

static struct stack *current_stack(void)
{
	struct stack *found = unused, **link;
	uint64_t hash = 0;

	take_frames(found);
	for (uint64_t i = 0; i < found->depth; i++)
		hash = (hash + found->frames[i]) * 0x9e3779b97f4a7c15;
	for (link = &buckets[(hash >> 32) % BUCKETS]; *link; link = &(*link)->next)
		if (memcmp(&(*link)->depth, &found->depth, (found->depth + 1) * sizeof(uint64_t)) == 0)
			return *link;
	*(unused = (struct stack *)&found->frames[found->depth]) = (struct stack){};
	return *link = found;
}

static void *counted(void *block, size_t size)
{
	if (!block || !unused || ignoring)
		return block;
	ignoring = true;
	pthread_mutex_lock(&lock);

	struct stack *stack = current_stack();

	stack->allocations++;
	stack->bytes += size;
	pthread_mutex_unlock(&lock);
	ignoring = false;
	return block;
}

extern typeof(malloc) __libc_malloc;
extern typeof(calloc) __libc_calloc;
extern typeof(realloc) __libc_realloc;
extern typeof(memalign) __libc_memalign;

void *malloc(size_t size)
{
	return counted(__libc_malloc(size), size);
}

void *calloc(size_t count, size_t size)
{
	return counted(__libc_calloc(count, size), count * size);
}

void *realloc(void *block, size_t size)
{
	return counted(__libc_realloc(block, size), size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return counted(__libc_memalign(alignment, size), size);
}

/* The profiler samples only an allocator that can measure its blocks. */
size_t malloc_usable_size(void *block)
{
	return block ? (((size_t *)block)[-1] & ~7UL) - 2 * sizeof(size_t) : 0;
}

static uintptr_t find_signal_return(void)
{
	struct sigaction action;

	sigaction(SIGURG, nullptr, &action);
	sigaction(SIGURG, &action, nullptr);
	sigaction(SIGURG, nullptr, &action);
	return (uintptr_t)action.sa_restorer;
}

static uintptr_t find_coroutine_exit(void)
{
	static uintptr_t stack[16];
	ucontext_t context = { .uc_stack = { .ss_sp = stack, .ss_size = sizeof(stack) } };

	makecontext(&context, nullptr, 0);
	return *(uintptr_t *)context.uc_mcontext.gregs[REG_RSP];
}

static int run_main(int count, char **arguments, char **environment)
{
	int fd = open("stacks", O_RDWR | O_CREAT | O_TRUNC, 0600);

	if (fd < 0 || ftruncate(fd, FILE_SIZE) != 0)
		return 125;
	_dl_find_object(profilers_main, &profiler);
	_dl_find_object(run_main, &shim);
	signal_return = find_signal_return();
	coroutine_exit = find_coroutine_exit();
	plain_backtrace = dlsym(dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL), "unw_backtrace");
	unused = mmap(nullptr, FILE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);

	int status = profilers_main(count, arguments, environment);

	ignoring = true;
	return status;
}

int __libc_start_main(main_function *main, int count, char **arguments, void *init, void *fini, void *loader_fini,
		      void *stack)
{
	typeof(__libc_start_main) *next = dlsym(RTLD_NEXT, "__libc_start_main");

	profilers_main = main;
	return next(run_main, count, arguments, init, fini, loader_fini, stack);
}
