/* Runs AMX's instructions on a CPU that lacks them, by decoding each one that traps. So it is the
 * compiler's own code that is tested. Whatever would fault on a real CPU ends the program. */
#ifndef ASR_TESTS_KERNELS_EMULATE_AMX_H
#define ASR_TESTS_KERNELS_EMULATE_AMX_H

#include <stdbool.h>

/* For one thread. False if this CPU does not trap them. */
bool emulate_amx(void);

/* How many products there have been, and whether the registers are still configured. */
long emulated_amx_products(void);
bool emulated_amx_is_held(void);

#endif
