/* Our definitions of functions that a process may lack: operator new, mallocx, MPI.
 * Context: start-up, unless it says otherwise. */
#ifndef PROF_FAMILIES_H
#define PROF_FAMILIES_H

/* Hides those that it does lack: a plugin must find its own, and a probe must find nothing. Only the first call that
 * can see the loaded objects does anything. Context: see Note [Before the constructors]. */
void families_withdraw_missing(void);

/* MPI's are in sight while waits are recorded, even if MPI is not loaded yet, and otherwise hidden. */
void families_offer_mpi(bool offer);

/* False if the program replaces a form of new or delete. The runtime's other forms must then reach the program's. */
bool families_have_all_operators(void);

#endif
