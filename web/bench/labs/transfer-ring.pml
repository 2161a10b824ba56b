/* The race of transfer-ring.md for SPIN, in four steps an attempt. */
#define N 8
#define CLEAN 1
#define DIRTY 2
#define NEXT ((_pid + 1) % N)
#define PREVIOUS ((_pid + N - 1) % N)
byte account[N] = 100, watch[N], endedCount;
hidden byte i;

active [N] proctype teller() {
  byte a, b;
again:
  watch[_pid] = CLEAN;
  a = account[_pid];
  b = account[NEXT];
  atomic {
    if
    :: watch[_pid] == DIRTY -> watch[_pid] = 0; a = 0; b = 0; goto again
    :: else -> d_step {
         account[_pid] = a - 10; account[NEXT] = b + 10; a = 0; b = 0; watch[_pid] = 0;
         watch[PREVIOUS] = (watch[PREVIOUS] -> DIRTY : 0); watch[NEXT] = (watch[NEXT] -> DIRTY : 0);
         endedCount++;
         for (i : 0 .. N - 1) { assert(endedCount < N || account[i] == 100) }; skip
       }
    fi
  }
end:
  false
}
