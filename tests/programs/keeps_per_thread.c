/* A plugin whose thread-local data is too large for the room set aside at start-up, so that it comes from malloc. */
thread_local void *in_plugin[1000];

void keep(void *block);

void keep(void *block)
{
	in_plugin[500] = block;
}
