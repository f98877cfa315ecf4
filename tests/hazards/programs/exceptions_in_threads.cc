// Throws and rethrows C++ exceptions through deep frames in several threads.
// Every destructor must run, and a tick inside the runtime's own unwinder must not deadlock.
#include "hazard.h"
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

static thread_local int live_frames;

struct Frame {
	std::string name = std::string(200, 'f');
	Frame()
	{
		live_frames++;
	}
	~Frame()
	{
		live_frames--;
	}
};

static NOINLINE void descend(int depth)
{
	Frame frame;
	if (depth == 0)
		throw std::runtime_error(frame.name);
	if (depth != 6)
		return descend(depth - 1);
	try {
		descend(depth - 1);
	} catch (...) {
		churn();
		throw;
	}
}

static void throw_repeatedly()
{
	FOR_CPU_SECONDS(0.15) {
		try {
			descend(12);
			CHECK(false, "nothing was thrown");
		} catch (const std::runtime_error &error) {
			CHECK(strlen(error.what()) == 200, "the exception changed");
		}
		CHECK(live_frames == 0, "%d destructors did not run", live_frames);
	}
}

int main()
{
	std::vector<std::thread> threads(3);
	for (auto &thread : threads)
		thread = std::thread(throw_repeatedly);
	for (auto &thread : threads)
		thread.join();
	return ok();
}
