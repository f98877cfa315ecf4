/* Closes every descriptor above stderr, changes directory and opens files of its own.
 * Nobody else may read, write or close those descriptors, or leave files in the new directory. */
#include "hazard.h"
#include <fcntl.h>
#include <sys/stat.h>

enum { FILES = 32 };

int main(void)
{
	work(0.1);
	closefrom(3);
	CHECK(mkdir("spool", 0700) == 0 && chdir("spool") == 0, "cannot enter spool: %m");
	for (int i = 0; i < FILES; i++) {
		int fd = open("entry", O_RDWR | O_CREAT | O_EXCL, 0600);
		CHECK(fd == 3 + i, "expected descriptor %d, got %d", 3 + i, fd);
		CHECK(pwrite(fd, "mine", 4, 0) == 4 && unlink("entry") == 0, "cannot write: %m");
	}
	work(0.3);
	for (int fd = 3; fd < 3 + FILES; fd++) {
		char text[16];
		ssize_t length = read(fd, text, sizeof text);
		CHECK(length == 4 && memcmp(text, "mine", 4) == 0, "descriptor %d was touched", fd);
	}
	CHECK(chdir("..") == 0 && rmdir("spool") == 0, "cannot remove spool: %m");
	return ok();
}
