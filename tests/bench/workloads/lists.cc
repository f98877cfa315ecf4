// Nothing but allocation: each thread fills a list and drops it.
#include <cstdlib>
#include <list>
#include <thread>
#include <vector>
int main(int, char **argv)
{
	std::vector<std::thread> workers;
	for (int n = std::atoi(argv[1]); n > 0; n--)
		workers.emplace_back([] {
			std::list<long> nodes;
			for (long i = 0; i < 4000000; i++)
				nodes.push_back(i);
		});
	for (auto &worker : workers)
		worker.join();
}
