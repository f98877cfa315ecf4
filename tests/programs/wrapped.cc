// Allocates through wrappers of several kinds, and through ordinary functions that only look like them.
#include <cstdlib>
#include <cstring>
#include <map>
#include <thread>
#include <vector>

#define APART extern "C" [[gnu::noipa]]

static void *volatile kept;

[[gnu::always_inline]] static inline void *keep(void *block)
{
	kept = block;
	return block;
}

// Neither name tells what it is, and the inner one has a single caller.
APART void *from_system(size_t size)
{
	return keep(malloc(size));
}

APART void *obtain(size_t size)
{
	return keep(from_system(size));
}

APART void *checked_malloc(size_t size)
{
	return keep(malloc(size));
}

// It chooses the size itself, however many callers it has.
APART void make_node()
{
	kept = obtain(48);
}

// Its callers choose the size, but they are only two.
APART void make_nodes(size_t size)
{
	kept = malloc(size);
}

template <int n> [[gnu::noipa]] void client()
{
	kept = obtain(size_t{ 100 } << n);
	make_node();
	kept = nullptr;
}

APART void small_user()
{
	kept = checked_malloc(30);
	make_nodes(1000);
	kept = nullptr;
}

APART void large_user()
{
	kept = checked_malloc(30000);
	make_nodes(9000);
	kept = nullptr;
}

APART void copies(const char *text)
{
	kept = strdup(text);
}

APART void fills_containers()
{
	std::vector<int> numbers(2500);
	std::map<int, int> squares;

	for (int i = 0; i < 10; i++)
		squares[i] = i * i;
	kept = numbers.data();
}

int main()
{
	client<0>();
	client<1>();
	client<2>();
	client<3>();
	small_user();
	large_user();
	copies("eleven long");
	fills_containers();
	std::thread([] { kept = new char[77777]; }).join();
	return 0;
}
