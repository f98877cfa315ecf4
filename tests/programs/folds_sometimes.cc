// Costs that the report moves to a caller, and one in the same wrapper that has no caller to go to.
#include <chrono>
#include <cstdlib>
#include <thread>

#define APART extern "C" [[gnu::noipa]]

static size_t wanted = 2'000'000;
static void *volatile kept;

APART [[gnu::constructor]] void wanted_malloc()
{
	kept = malloc(wanted);
}

APART void small_user()
{
	wanted = 1'000'000;
	wanted_malloc();
	kept = nullptr;
}

APART void large_user(size_t times)
{
	wanted = 3'000'000 * times;
	wanted_malloc();
	kept = nullptr;
}

APART void naps()
{
	std::this_thread::sleep_for(std::chrono::milliseconds(200));
}

int main(int argc, char **)
{
	small_user();
	large_user(argc);
	naps();
}
