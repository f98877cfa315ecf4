/* Commands for a run that is still going. Both cover the whole process tree of each profile. */
#ifndef PROF_LIVE_H
#define PROF_LIVE_H

struct error;

struct control_request {
	enum { CONTROL_START, CONTROL_STOP, CONTROL_CENSUS, CONTROL_MARK } action;
	const char *label; /* of a mark */
};

/* Takes `start`, `stop`, `census` or `mark=LABEL`, and keeps a pointer into `text`. Failure is a usage error. */
[[nodiscard]] bool control_parse(const char *text, struct control_request *request, struct error *err);

/* Fails if no process of the run is alive. */
[[nodiscard]] bool control_send(const char *path, const struct control_request *request, struct error *err);

struct profile;

/* Gives the run as it is now, with the user's filters applied. The watcher destroys the profile. */
typedef struct profile *watch_loader(void *context, struct error *err);

/* A live top on the terminal, until the user quits. Fails if there is no terminal, or if the first load does. */
[[nodiscard]] bool watch_run(watch_loader *load, void *context, struct error *err);

#endif
