// heap_shapes SCENE: heaps whose breakdowns are known.
#include "chores.h"

#include <prof.h>

#include <cstring>
#include <map>
#include <memory>
#include <pthread.h>
#include <string>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>
#include <vector>

struct Shape {
	virtual ~Shape() = default;
};

struct Circle : Shape {
	char outline[192];
};

struct Square : Shape {
	char outline[392];
};

struct Disc : Shape {
	char pixels[1000000 - sizeof(Shape)];
};

struct Sheet : Shape {
	char pixels[2000000 - sizeof(Shape)];
};

struct Pixel {
	char colour[200];
};

struct Link {
	Link *next;
	char load[992];
};

Link *registry;

CENTRE Shape *make_shape(int number)
{
	return number % 4 ? static_cast<Shape *>(new Circle) : new Square;
}

// 30 MB of circles and 20 MB of squares, from one factory.
CENTRE void types()
{
	for (int i = 0; i < 200000; i++)
		used(make_shape(i));
	compute(0.1);
}

// 30 MB of discs and 20 MB of sheets, which are gone before any is old.
CENTRE void large()
{
	std::vector<std::unique_ptr<Shape>> shapes(40);

	for (size_t i = 0; i < shapes.size(); i++)
		shapes[i].reset(i % 4 ? static_cast<Shape *>(new Disc) : new Sheet);
	used(shapes.data());
}

// 21.6 MB of shared circles, 20 MB of single pixels and 30 MB of links in a vector.
CENTRE void containers()
{
	for (int i = 0; i < 100000; i++) {
		used(new std::shared_ptr<Shape>(std::make_shared<Circle>()));
		used(std::make_unique<Pixel>().release());
	}
	used(new std::vector<Link>(30000));
}

// 10, 20, 30, 15 and 25 MB, each in a size class of its own.
CENTRE void kinds()
{
	for (int i = 0; i < 10000; i++) {
		used(malloc(1000));
		used(new std::pair<char[1000], char[1000]>);
		used(new char[3000]);
	}
	for (int i = 0; i < 3000; i++)
		used(aligned_alloc(8, 5000));
	for (int i = 0; i < 2500; i++)
		used(realloc(used(malloc(0)), 10000));
	compute(0.05);
}

CENTRE void work(const char *name, int blocks, double seconds)
{
	pthread_setname_np(pthread_self(), name);
	used(hold(blocks));
	compute(seconds);
}

CENTRE void threads()
{
	std::thread big(work, "large", 30000, 0.3), small(work, "small \033[2J", 10000, 0.1);

	big.join();
	small.join();
}

CENTRE void make_temporaries()
{
	for (int i = 0; i < 40000; i++)
		free(used(malloc(1000)));
}

CENTRE void append_bytes()
{
	void *text = nullptr;

	for (size_t size = 1; size <= 4000; size++)
		text = used(realloc(text, size));
	free(text);
}

CENTRE void live_long()
{
	void *list = hold(20000);

	compute(0.4);
	release(list);
}

CENTRE void ages()
{
	make_temporaries();
	append_bytes();
	live_long();
	used(hold(12000));
}

CENTRE void load_once()
{
	for (int i = 0; i < 20000; i++)
		used(malloc(1000));
}

CENTRE void fill_cache()
{
	for (int i = 0; i < 300; i++)
		used(malloc(1000));
}

CENTRE void *make_spike()
{
	return used(malloc(50000000));
}

// A step of 20 MB, a steady rise of 15 MB, and a peak of 85 MB that lasts no time.
CENTRE void growth()
{
	compute(0.05);
	load_once();
	compute(0.1);
	prof_mark("loaded");
	compute(0.1);
	for (int i = 0; i < 50; i++) {
		fill_cache();
		compute(0.01);
	}
	free(make_spike());
	compute(0.05);
}

CENTRE void enrol(int count)
{
	while (count--)
		registry = new Link{ registry, {} };
}

CENTRE void drop(int count)
{
	while (count--)
		used(calloc(1, 500));
}

CENTRE void retainers()
{
	enrol(3000);
	drop(2000);
}

CENTRE void arena()
{
	size_t size = 64 << 20;

	memset(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, size);
	compute(0.1);
}

CENTRE void talk()
{
	char message[100] = "";
	int ends[2];

	if (pipe(ends) != 0)
		abort();
	for (int i = 0; i < 50; i++)
		if (write(ends[1], message, sizeof(message)) < 0 || read(ends[0], message, sizeof(message)) < 0)
			abort();
	usleep(200000);
}

int main(int argc, char **argv)
{
	const std::map<std::string, void (*)()> scenes = {
		{ "types", types },   { "kinds", kinds },	    { "threads", threads }, { "ages", ages },
		{ "growth", growth }, { "retainers", retainers },   { "arena", arena },	    { "talk", talk },
		{ "large", large },   { "containers", containers },
	};

	scenes.at(argv[argc - 1])();
}
