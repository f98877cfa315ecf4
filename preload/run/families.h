/* Our definitions of functions that a process may lack: operator new, mallocx, MPI.
 * Context: start-up. */
#ifndef PROF_FAMILIES_H
#define PROF_FAMILIES_H

/* Hides those that it does lack: a plugin must find its own, and a probe must find nothing. `await_mpi` leaves MPI's
 * in sight. */
void families_withdraw_missing(bool await_mpi);

/* False if the program replaces a form of new or delete. The runtime's other forms must then reach the program's. */
bool families_have_all_operators(void);

#endif
