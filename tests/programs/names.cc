// Functions, classes and variables of every shape that the symbolizer must name.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

#define KEEP __attribute__((noinline))

volatile long sink;
void *volatile escape;
thread_local long per_thread[4];

namespace zoo
{
long feeding_times[8];

struct Animal {
	virtual ~Animal() = default;
	virtual int legs() const = 0;
};

struct Tagged {
	virtual ~Tagged() = default;
	long tag = 0;
};

struct Cat : Animal, Tagged {
	int legs() const override
	{
		return 4;
	}
};

template <int Legs> struct Bug : Animal {
	int legs() const override
	{
		return Legs;
	}
};

struct Bowl {
	long depth[4];
	KEEP bool operator<(const Bowl &other) const
	{
		return depth[0] < other.depth[0];
	}
};

KEEP void feed(int grams)
{
	sink = sink + grams;
}

KEEP void feed(const std::string &dish)
{
	sink = sink + static_cast<long>(dish.size()) * 3;
}

template <typename T> KEEP T weigh(T amount)
{
	sink = sink + static_cast<long>(amount * amount);
	return amount;
}
} // namespace zoo

namespace
{
struct Ghost : zoo::Animal {
	int legs() const override
	{
		return 0;
	}
};

KEEP void haunt(const zoo::Animal &victim, unsigned long times)
{
	sink = sink + victim.legs() * static_cast<long>(times);
}

KEEP void call(const std::function<void()> &action)
{
	action();
}
} // namespace

static inline __attribute__((always_inline)) void twice(long amount)
{
	sink = sink + amount;
	sink = sink + amount;
}

KEEP void has_cold_part(int count)
{
	twice(count);
	if (count > 1000)
		throw std::runtime_error("too many: " + std::to_string(count));
}

KEEP void fill_containers(int count)
{
	std::map<std::string, std::vector<int>> lists;
	std::unordered_map<long, std::string> words;
	std::vector<zoo::Bowl> bowls;

	for (int i = 0; i < count; i++) {
		words[i] = std::to_string(i * 7);
		lists[words[i]].push_back(i);
		bowls.push_back({ { rand() } });
	}
	std::sort(bowls.begin(), bowls.end());
	std::stable_sort(bowls.begin(), bowls.end(), [](auto &a, auto &b) { return b.depth[0] < a.depth[0]; });
	escape = std::make_unique<zoo::Bowl>().release();
	escape = std::make_unique<float[]>(count).release();
}

extern "C" char __executable_start[]; // NOLINT(bugprone-reserved-identifier)

// Prints where the block's vtable is, from the start of the executable.
static void show_vtable(const char *expected, void *block)
{
	escape = block;
	printf("%lx %s\n", *static_cast<char *volatile *>(escape) - __executable_start, expected);
}

int main(int argc, char **)
{
	auto shared = std::make_shared<zoo::Bowl>();

	show_vtable("zoo::Cat", new zoo::Cat);
	show_vtable("zoo::Bug<6>", new zoo::Bug<6>);
	show_vtable("Ghost", new Ghost);
	show_vtable("shared zoo::Bowl", reinterpret_cast<void **>(&shared)[1]);
	zoo::feed(argc);
	zoo::feed(std::to_string(argc));
	twice(zoo::weigh(argc) + static_cast<long>(zoo::weigh(argc * 0.5)));
	haunt(zoo::Cat(), argc);
	haunt(Ghost(), argc + 1);
	call([] { zoo::feed(1); });
	call([] { zoo::weigh(2); });
	has_cold_part(argc);
	fill_containers(argc * 100);
	escape = &per_thread[argc];
	escape = &zoo::feeding_times[argc];
}
