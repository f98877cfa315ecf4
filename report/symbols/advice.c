/* Says how to get the names that a binary lacks. */
#include "symbols/binary.h"

#include "base/alloc.h"
#include "base/pattern.h"

static bool is_packaged(const char *path)
{
	static const char *const folders[] = { "/usr/bin/", "/usr/sbin/", "/usr/lib", "/bin/", "/sbin/", "/lib" };

	for (size_t i = 0; i < COUNT_OF(folders); i++)
		if (after_prefix(path, folders[i]))
			return true;
	return false;
}

const char *binary_advice(struct binary *binary)
{
	if (binary->jit.pid)
		return "generated code is named from /tmp/perf-PID.map, which node writes with --perf-basic-prof, and "
		       "java with "
		       "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit";
	if (!binary_file(binary)->path || binary_symbols(binary)->complete)
		return nullptr;
	if (is_packaged(binary->identity.path))
		return symbolizer_format(
			binary->symbolizer,
			"%s is stripped: install its -dbgsym or -debuginfo package, or set DEBUGINFOD_URLS and "
			"pass --debuginfod",
			binary->name);
	return symbolizer_format(
		binary->symbolizer,
		"%s is stripped: build it with -g and do not strip it, or give its debug file's folder "
		"with --debug-dir",
		binary->name);
}
