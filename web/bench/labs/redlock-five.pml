/* The race of redlock-five.md for SPIN. A worker's requests 0 to 4 take a lock, and 5 to 9 release one. */
#define N 4
#define SERVERS 5
byte lock[SERVERS], ownerCount, lateWorker, lateRequest;
bit canCrash = 1, canDrop = 1;

inline execute(worker, n) {
  lock[n % SERVERS] = (n < SERVERS -> (lock[n] -> lock[n] : worker) : (lock[n - SERVERS] == worker -> 0 : lock[n - SERVERS]))
}

active [N] proctype candidate() {
  byte request, won;
  do
  :: atomic {
       if
       :: won = won + (request < SERVERS && lock[request % SERVERS] == 0); execute((_pid + 1), request)
       :: canCrash -> canCrash = 0; if :: skip :: execute((_pid + 1), request) fi; request = 0; won = 0; break
       :: canDrop -> canDrop = 0; if :: skip :: execute((_pid + 1), request) :: lateWorker = _pid + 1; lateRequest = request fi
       fi;
       request++;
       if
       :: request == SERVERS && won > SERVERS / 2 -> ownerCount++; assert(ownerCount <= 1); request = 0; won = 0; break
       :: request == SERVERS && won <= SERVERS / 2 -> won = 0
       :: request == 2 * SERVERS -> request = 0; break
       :: else
       fi
     }
  od;
end:
  false
}

active proctype network() {
end:
  do
  :: d_step { lateWorker -> execute(lateWorker, lateRequest); lateWorker = 0; lateRequest = 0 }
  od
}
