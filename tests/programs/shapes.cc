// shapes SHAPE COUNT [A [B]]: does one thing COUNT times, so that its cost can be measured by itself.
#include <prof.h>

#include <array>
#include <cstdlib>
#include <functional>
#include <map>
#include <pthread.h>
#include <string>
#include <thread>
#include <unistd.h>
#include <utility>
#include <vector>

namespace
{

long count, first, second;
void **kept; // a list through the blocks themselves, so that they stay reachable

void *opaque(void *block)
{
	asm volatile("" : "+r"(block) : : "memory");
	return block;
}

void keep(size_t size)
{
	void **block = static_cast<void **>(opaque(malloc(size)));

	*block = kept;
	kept = block;
}

void drop(size_t size)
{
	free(opaque(malloc(size)));
}

void (*allocate)(size_t) = keep;

[[gnu::noipa]] void allocate_below(long frames)
{
	if (frames > 0)
		allocate_below(frames - 1);
	else
		for (long size_class = 0; size_class <= second; size_class++)
			allocate(size_t(16) << size_class);
	opaque(nullptr);
}

// Each decimal digit of `number` chooses one of ten functions, so each number has a stack of its own.
template <int Level> struct Stacks {
	template <int Digit> [[gnu::noipa]] static void step(long number)
	{
		if constexpr (Level == 0)
			allocate_below(first);
		else
			Stacks<Level - 1>::choose(number);
		opaque(nullptr);
	}

	[[gnu::always_inline]] static void choose(long number)
	{
		static constexpr std::array<void (*)(long), 10> steps = { step<0>, step<1>, step<2>, step<3>, step<4>,
									  step<5>, step<6>, step<7>, step<8>, step<9> };
		long unit = 1;

		for (int level = 0; level < Level; level++)
			unit *= 10;
		steps[number / unit % 10](number);
	}
};

void repeat(const std::function<void(long)> &action)
{
	for (long i = 0; i < count; i++)
		action(i);
}

// Each stack has A more frames, and allocates in B more size classes.
void stacks()
{
	repeat([](long number) { Stacks<6>::choose(number); });
}

// The same with a history that does not depend on the run's length: twenty censuses, and then every block is old.
void history()
{
	prof_stop_census();
	repeat([](long number) {
		Stacks<6>::choose(number);
		if ((number + 1) * 20 % count < 20)
			prof_request_census();
	});
	usleep(200000);
	prof_request_census();
}

void temporaries()
{
	allocate = drop;
	stacks();
}

void pairs()
{
	for (long i = 0; i < count; i++)
		free(opaque(malloc(48)));
}

// A threads each allocate a batch, and then free the batch of the thread B places on.
void batches()
{
	constexpr long batch_size = 20000;
	std::vector<std::vector<void *>> batch(first, std::vector<void *>(batch_size));
	std::vector<std::thread> threads;
	pthread_barrier_t barrier;

	pthread_barrier_init(&barrier, nullptr, first);
	threads.reserve(first);
	for (long me = 0; me < first; me++)
		threads.emplace_back([&, me] {
			for (long done = 0; done < count; done += batch_size) {
				for (void *&block : batch[me])
					block = malloc(48);
				pthread_barrier_wait(&barrier);
				for (void *block : batch[(me + second) % first])
					free(block);
				pthread_barrier_wait(&barrier);
			}
		});
	for (std::thread &thread : threads)
		thread.join();
}

// All are alive at once.
void threads()
{
	std::vector<std::thread> all;
	pthread_barrier_t barrier;

	pthread_barrier_init(&barrier, nullptr, count);
	repeat([&](long) {
		all.emplace_back([&] {
			free(opaque(malloc(48)));
			pthread_barrier_wait(&barrier);
		});
	});
	for (std::thread &thread : all)
		thread.join();
}

// A threads churn, with next to nothing live.
void crowd()
{
	std::vector<std::thread> all;
	pthread_barrier_t barrier;

	pthread_barrier_init(&barrier, nullptr, first);
	all.reserve(first);
	for (long i = 0; i < first; i++)
		all.emplace_back([&] {
			pthread_barrier_wait(&barrier);
			repeat([](long done) { free(opaque(malloc(16 + done % 1000))); });
			pthread_barrier_wait(&barrier);
		});
	for (std::thread &thread : all)
		thread.join();
}

void locks()
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

	std::thread([] {}).join(); // glibc's mutexes are cheaper until there has been a second thread
	for (long i = 0; i < count; i++) {
		pthread_mutex_lock(&mutex);
		pthread_mutex_unlock(&mutex);
	}
}

void messages()
{
	int ends[2];
	char byte = 0;

	if (pipe(ends))
		abort();
	for (long i = 0; i < count; i++)
		if (write(ends[1], &byte, 1) != 1 || read(ends[0], &byte, 1) != 1)
			abort();
}

void regions()
{
	for (long i = 0; i < count; i++) {
		prof_enter("region");
		prof_leave();
	}
}

} // namespace

int main(int argc, char **argv)
{
	const std::map<std::string, void (*)()> shapes = {
		{ "stacks", stacks },
		{ "history", history },
		{ "temporaries", temporaries },
		{ "blocks", [] { repeat([](long) { keep(24); }); } },
		{ "pairs", pairs },
		{ "batches", batches },
		{ "threads", threads },
		{ "crowd", crowd },
		{ "locks", locks },
		{ "messages", messages },
		{ "regions", regions },
	};

	if (argc < 3 || !shapes.count(argv[1]))
		return 2;
	count = strtol(argv[2], nullptr, 10);
	first = argc > 3 ? strtol(argv[3], nullptr, 10) : 0;
	second = argc > 4 ? strtol(argv[4], nullptr, 10) : 0;
	shapes.at(argv[1])();
	return 0;
}
