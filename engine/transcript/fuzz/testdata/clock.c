// Preloaded into Redis, this makes its time of day the milliseconds held in the file that TXLAB_CLOCK names.
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>

int gettimeofday(struct timeval *restrict now, void *restrict zone) {
  static const volatile int64_t *shared;
  if (!shared) shared = mmap(NULL, sizeof *shared, PROT_READ, MAP_SHARED, open(getenv("TXLAB_CLOCK"), O_RDONLY), 0);
  int64_t milliseconds = *shared;
  now->tv_sec = milliseconds / 1000;
  now->tv_usec = milliseconds % 1000 * 1000;
  return 0;
}
