// Goroutines on small, moving stacks call into C, and start a command. Go sets every signal's action itself.
package main

/*
#include <stdlib.h>

__attribute__((noinline)) long fill_in_c(long size)
{
	volatile char *block = malloc(size);
	long total = 0;

	for (long i = 0; i < size; i++)
		total += block[i] = i % 100;
	free((void *)block);
	return total;
}
*/
import "C"

import (
	"fmt"
	"os/exec"
)

func descend(depth int) int {
	if depth == 0 {
		return int(C.fill_in_c(20000))
	}
	return descend(depth-1) + len(fmt.Sprint(depth))
}

func main() {
	results := make(chan int)
	for i := 0; i < 20000; i++ {
		go func(depth int) { results <- descend(depth) }(i % 500)
	}
	total := 0
	for i := 0; i < 20000; i++ {
		total += <-results
	}
	fmt.Println(total, exec.Command("sh", "-c", "exit 3").Run())
}
