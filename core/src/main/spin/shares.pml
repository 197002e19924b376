/*
 * One share of a group in a cluster: its lease, and its moves between two machines. Its entries have one key.
 *
 * The log is the state at its head. A machine learns of that late, or never, and each message is in flight for as long
 * as it likes. Any step may wait for any time, which covers pauses, partitions and dead nodes.
 *
 *   ALONE    a consumer passes its lease check only while the log has the share at its machine
 *   ORDER    an entry is handled only after the one before it has been
 *   ONCE     nothing is handled twice, unless a lease has run out
 *
 *   spin [-DN=2] [-DBUG=name] -a shares.pml && gcc -O2 -DSAFETY -o pan pan.c && ./pan -m10000000
 */
#ifndef N
#define N 1
#endif
#ifndef MOVES
#define MOVES 1
#endif
#ifndef BUG
#define BUG 0
#endif
#define FROM_RECEIPT 1 /* a lease runs from when its renewal was applied */
#define NO_VOID 2      /* a later renewal does not void an expiry */
#define LEASE_FIRST 3  /* the lease is extended before the files follow the log */
#define NO_WAIT 4      /* a share is handed over while an entry is in hand */
#define TAKEN_IS_DONE 5 /* progress counts an entry that is in hand */

#define LEASE 1
#define IDLE 0
#define SENT 1
#define COMMITTED 2

/* The log. */
byte home, token = 1, logged, moves;
bool leaving, anyExpired;
/* The taker. What it saw stands for the number of a renewal. */
byte waited;
bool sawLatest = true, expiring;

typedef Machine {
  byte renewal, renewalLeft;   /* a time is kept as what is left of a lease that began then */
  byte confirmedLeft, leaseLeft;
  byte seenToken, seenLogged;  /* its node's state; seenToken is 0 unless the share is here */
  bool seenLeaving;
  byte token, next;            /* its files */
  bool taking, inHand;
  byte sentToken, sentNext;    /* progress in flight */
  bool sentRelease
};
Machine m[2];
byte handled;

#define LESS(time) time = (time > 0 -> time - 1 : 0)

inline move() {
  home = 1 - home; token++; moves++; leaving = false;
  waited = 0; sawLatest = true; expiring = false
}

inline learn(i) {
  m[i].seenToken = (home == i -> token : 0);
  m[i].seenLogged = (home == i -> logged : 0);
  m[i].seenLeaving = home == i && leaving
}

active proctype clock() {
  end: do
  :: d_step {
       LESS(m[0].renewalLeft); LESS(m[0].confirmedLeft); LESS(m[0].leaseLeft);
       LESS(m[1].renewalLeft); LESS(m[1].confirmedLeft); LESS(m[1].leaseLeft);
       waited = (waited < LEASE -> waited + 1 : waited)
     }
  od
}

active proctype leader() {
  end: do
  :: d_step { !sawLatest && !expiring -> sawLatest = true; waited = 0 }
  :: d_step { waited == LEASE && !expiring && moves < MOVES -> expiring = true }
  :: d_step {
       expiring ->
       if
       :: sawLatest || BUG == NO_VOID -> anyExpired = true; move()
       :: else -> expiring = false
       fi
     }
  :: d_step { !leaving && moves < MOVES -> leaving = true }
  od
}

proctype node(byte i) {
  end: do
  :: d_step { m[i].renewal == IDLE -> m[i].renewal = SENT; m[i].renewalLeft = LEASE }
  :: d_step { m[i].renewal == SENT -> m[i].renewal = COMMITTED; sawLatest = sawLatest && home != i }
  :: d_step {
       m[i].renewal == COMMITTED ->
       learn(i);
       m[i].confirmedLeft = (BUG == FROM_RECEIPT -> LEASE : m[i].renewalLeft);
       m[i].renewal = IDLE; m[i].renewalLeft = 0
     }
  :: d_step { learn(i) }
  :: d_step {
       m[i].sentToken != 0 ->
       if
       :: home == i && m[i].sentToken == token ->
          logged = m[i].sentNext;
          if :: m[i].sentRelease -> move() :: else fi
       :: else
       fi;
       m[i].sentToken = 0; m[i].sentNext = 0; m[i].sentRelease = false
     }
  /* The steward. */
  :: d_step {
       m[i].token != m[i].seenToken ->
       m[i].token = m[i].seenToken; m[i].next = m[i].seenLogged;
       m[i].taking = m[i].token != 0 && !m[i].seenLeaving; m[i].inHand = false
     }
  :: d_step { m[i].taking && m[i].seenLeaving -> m[i].taking = false }
  :: d_step { m[i].token == m[i].seenToken || BUG == LEASE_FIRST -> m[i].leaseLeft = m[i].confirmedLeft }
  :: d_step {
       m[i].token != 0 && m[i].sentToken == 0 ->
       m[i].sentToken = m[i].token;
       m[i].sentNext = m[i].next + (BUG == TAKEN_IS_DONE && m[i].inHand -> 1 : 0);
       m[i].sentRelease = !m[i].taking && (!m[i].inHand || BUG == NO_WAIT)
     }
  od
}

proctype consumer(byte i) {
  byte entry;
  end: do
  :: d_step {
       m[i].leaseLeft > 0 && m[i].taking && m[i].next < N ->
       assert(home == i) /* ALONE */
     };
     if
     :: d_step { m[i].taking && m[i].next < N -> m[i].inHand = true; entry = m[i].next };
        d_step {
          assert(entry <= handled); /* ORDER */
          assert(entry == handled || anyExpired); /* ONCE */
          handled = (entry == handled -> handled + 1 : handled);
          entry = 0
        };
        /* The acknowledgement fails if the record has been withdrawn. */
        d_step { m[i].next = m[i].next + m[i].inHand; m[i].inHand = false }
     :: else
     fi
  od
}

init {
  atomic { run node(0); run node(1); run consumer(0); run consumer(1) }
}
