// Private functions with every shape of parameter.
#define KEEP __attribute__((noipa))

volatile int sink;

struct Point {
	int x;
};

typedef struct {
	int count;
} Tally;

namespace
{
namespace exotic
{
using Callback = int (*const)(char, long);

KEEP void calls(Callback)
{
}
KEEP void calls(void (&)(double))
{
}
KEEP void indexes(int (&)[3])
{
}
KEEP void indexes(const char *(*)[3][4])
{
}
KEEP void selects(int Point::*)
{
}
KEEP void selects(int (Point::*)(int) const)
{
}
// NOLINTNEXTLINE(cert-dcl50-cpp): its spelling is what is tested
KEEP void prints(const char *, ...)
{
}
KEEP void qualifies(const volatile int *, int *const *, int *__restrict, const int)
{
}
KEEP void counts(const Tally *, unsigned __int128, unsigned short, long long)
{
}
template <typename... T> KEEP void packs(T...)
{
}

struct Object {
	KEEP void get()
	{
	}
	KEEP void get() const
	{
	}
	KEEP void get() const volatile
	{
	}
	KEEP void take() &
	{
	}
	KEEP void take() &&
	{
	}
	KEEP static void inspect(const Object *)
	{
	}
	KEEP operator unsigned long()
	{
		return 0;
	}
};
} // namespace exotic

struct Holder {
	struct {
		KEEP void touch()
		{
		}
	} part;
};

struct Functor {
	void operator()(long)
	{
	}
};

template <typename F> KEEP void apply(F action)
{
	action(1);
}
} // namespace

static void half(double)
{
}

int main()
{
	using namespace exotic;
	Object object;
	int three[3];

	calls(nullptr);
	calls(half);
	indexes(three);
	indexes(nullptr);
	selects(&Point::x);
	selects(static_cast<int (Point::*)(int) const>(nullptr));
	prints("");
	qualifies(nullptr, nullptr, nullptr, 0);
	counts(nullptr, 0, 0, 0);
	packs(1L, 2UL);
	packs(object);
	packs(short(1));
	packs();
	object.get();
	static_cast<const Object &>(object).get();
	static_cast<const volatile Object &>(object).get();
	object.take();
	Object().take();
	Object::inspect(&object);
	Holder().part.touch();
	apply([](long amount) KEEP { sink = static_cast<int>(amount); });
	apply(Functor());
	return static_cast<int>(static_cast<unsigned long>(object));
}
