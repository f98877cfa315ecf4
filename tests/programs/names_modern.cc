// C++20 and C++23 in use. Each function in `modern` allocates through a different part of the library.
#include <algorithm>
#include <concepts>
#include <coroutine>
#include <cstdio>
#include <deque>
#include <expected>
#include <flat_map>
#include <format>
#include <functional>
#include <generator>
#include <memory>
#include <memory_resource>
#include <print>
#include <ranges>
#include <string>
#include <thread>
#include <vector>

#define KEEP __attribute__((noinline))

volatile long sink;
const void *volatile escape;

namespace modern
{
struct Point {
	long x, y;
	auto operator<=>(const Point &) const = default;
};

template <typename T>
concept Sized = requires(T value) { value.size(); };

template <Sized T> KEEP void constrained(const T &value)
{
	escape = new char[value.size()];
}

template <typename T>
	requires std::integral<T> && (sizeof(T) > 2)
KEEP void with_clause(T count)
{
	escape = new T[count];
}

template <typename T>
KEEP void with_trailing_clause(T count)
	requires requires { count + 1; }
{
	escape = new T[count + 1];
}

KEEP void abbreviated(std::integral auto count)
{
	escape = new short[count];
}

template <auto Value> KEEP void by_value()
{
	escape = new auto(Value);
}

template <typename T> struct Box {
	KEEP void fill(int count)
		requires std::copyable<T>
	{
		escape = new T[count];
	}

	KEEP friend void befriended(Box, int count)
		requires std::copyable<T>
	{
		escape = new T[count + 2];
	}
};

struct Widget {
	int count;

	KEEP void explicit_object(this const Widget &self)
	{
		escape = new int[self.count];
	}

	template <typename Self> KEEP void deduced_object(this Self &&self)
	{
		escape = new long[self.count];
	}

	KEEP static void operator()(int count)
	{
		escape = new float[count];
	}

	KEEP void operator[](int rows, int columns) const
	{
		escape = new double[rows * columns];
	}
};

KEEP void lambdas(int count)
{
	auto templated = []<typename T>(T size) KEEP { escape = new T[size]; };
	auto recursive = [](this auto self, int depth) KEEP -> void {
		escape = new char[depth + 1];
		if (depth)
			self(depth - 1);
	};

	templated(count);
	recursive(count % 4);
}

KEEP std::generator<Point> walk(int count)
{
	for (long i = 0; i < count; i++) {
		escape = new Point{ i, i };
		co_yield Point{ i, -i };
	}
}

struct Walker {
	KEEP std::generator<int> steps(int count) const
	{
		escape = new short[count];
		co_yield count;
	}
};

KEEP static std::generator<int> private_walk(int count)
{
	auto inner = [](int size) KEEP -> std::generator<int> {
		escape = new long[size];
		co_yield size;
	};

	escape = new int[count];
	co_yield std::ranges::elements_of(inner(count));
}

KEEP void ranges(int count)
{
	auto points = std::views::iota(0, count) | std::views::filter([](int i) { return i % 3; }) |
		      std::views::transform([](long i) { return Point{ -i, i }; }) | std::ranges::to<std::vector>();

	std::ranges::stable_sort(points, {}, &Point::x);
	points.append_range(std::views::repeat(Point{}, count));
	escape = points.data();
}

KEEP void formats(int count)
{
	std::string text = std::format("{:>{}} {}", 1.5, count, std::vector{ 1, 2, 3 });

	escape = text.data();
}

KEEP void prints(FILE *out, int count)
{
	std::println(out, "{:*^{}}", count, count * 20);
}

KEEP void flat(int count)
{
	std::flat_map<int, Point> map;

	for (int i = 0; i < count; i++)
		map[i * 7 % count].x = i;
	escape = &map.begin()->second;
}

KEEP std::expected<std::unique_ptr<Point>, int> expects(int count)
{
	return std::expected<int, int>(count).transform([](long x) { return std::make_unique<Point>(x, x); });
}

KEEP void erases(int count)
{
	std::move_only_function<void()> action = [a = Point{ count, 0 }, b = Point{}, c = Point{}] {
		sink = a.x + b.x + c.x;
	};

	escape = &action;
	action();
}

KEEP void pools(int count)
{
	std::pmr::monotonic_buffer_resource pool;
	std::pmr::vector<Point> points(count, &pool);

	escape = points.data();
}

KEEP void shares(int count)
{
	escape = std::make_shared<Point[]>(count).get();
	escape = std::make_shared_for_overwrite<Point>().get();
}

KEEP void in_thread(const std::stop_token &, int count)
{
	escape = new char[count];
}
} // namespace modern

int main(int argc, char **)
{
	using namespace modern;
	int count = argc * 101;
	Widget widget{ count };

	constrained(std::string(count, 'x'));
	with_clause(count);
	with_trailing_clause(count);
	abbreviated(count);
	by_value<Point{ 1, 2 }>();
	Box<Point>().fill(count);
	befriended(Box<Point>(), count);
	widget.explicit_object();
	widget.deduced_object();
	widget(count);
	widget[count, 2];
	lambdas(count);
	for (Point point : walk(count))
		sink = point.x;
	sink = *Walker().steps(count).begin() + *private_walk(count).begin();
	ranges(count);
	formats(count);
	prints(fopen("/dev/null", "w"), count);
	flat(count);
	escape = expects(count)->get();
	erases(count);
	pools(count);
	shares(count);
	std::jthread(in_thread, count).join();
}
