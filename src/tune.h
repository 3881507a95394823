#include <stdio.h>
#include <stdlib.h>
#define TUNE(n, d) (getenv(n) ? (float)atof(getenv(n)) : (float)(d))
