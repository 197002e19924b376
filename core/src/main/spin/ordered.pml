/*
 * Ordered groups (order per key through hashed gates), for Spin 6.5.2. bin/model-check runs it.
 *
 *   admit   Read the cursor c, find its slot, and see that the group is open and the cursor still there.
 *           CAS a free slot to DONE if the entry is deleted, to PENDING if the entry g in its gate is
 *           settled, and else to WAITING(g). Whoever finds a record there finishes the rest: link g to c,
 *           look at g again, raise the gate to c (never lower it, nor in another epoch), CAS the cursor.
 *   run     Find the slot as above. If no slot below holds a record, or the gate is known to be clear, CAS it
 *           to PENDING. The handler may CAS it to DONE and wake the link. Only then raise the gate, unless
 *           the slot is DONE, and CAS the cursor.
 *   settle  Read the gate, CAS the slot to DONE, flag the gate if it is unchanged, and wake the link.
 *   wake    Find the slot WAITING(g), then see that g holds no record, then CAS the slot to DUE.
 *   delete  Changes no slot. The entry keeps its place, and whoever finds it due settles it.
 *   shorten Under the group's lock. Where s waits for a, a waits for g, a is trimmed, and g is not such a
 *           waiter too: CAS s to WAITING(g), link g to s, look at g again, and settle a.
 *   repair  The housekeeper wakes any WAITING(g) whose g holds no record. Links are only hints.
 *   move    A slot goes to another file, which fails the CAS of whoever found it before, and may lose its link.
 *   restart SETID. Close the group, move the slots from the lower of cursor and target, start an epoch,
 *           withdraw the slots from the target on, last first, rewrite the gates, and open. After a death
 *           anywhere, another process does it all again with the cursor as its target.
 *   recover Free all from the first free slot, rebuild the gates, and make every entry that follows an
 *           unsettled one on its gate wait again, even if it was acknowledged.
 *
 * Each atomic block is one load, store or CAS; a load and the CAS that expects it may be merged where
 * failing does nothing. Every consumer but the first may stop for ever after any step.
 *
 * Checked:
 *   ORDER    nothing is out or acknowledged while an older entry of its key is unsettled; so a key
 *            has at most one entry out, and it is the oldest
 *   SOUND    in an open group, the gate of the entry at the cursor is of this epoch and behind it
 *   DRAINED  when nobody can move, every entry is settled
 *   cycles   there are none, so every run does reach such a state
 *
 * Left out: stamps and the steps within one slot's move, which group.pml checks; the index of due times,
 * filters, redrives outside the order, unfenced acknowledgements, weak memory, and a death during recovery.
 *
 * Options for the spin command:
 *   -DN=5 -DKEYS=12311   entries, and a digit for each one's key; keys 1 and 2 share a gate, 3 has its own
 *   -DCONSUMERS=n
 *   -DRUNS               consumers may take entries in runs
 *   -DRELEASES=n         releases and time-outs of live consumers, in all
 *   -DDELETES=n          XDELs or trims
 *   -DSHORTENS=n         lines that are shortened, each of which may end in death
 *   -DMOVES=n            slots that are moved, as by a pack
 *   -DSETIDS=n           with -DDEATHS=n, how often their process dies
 *   -DLETTERS=n          dead letters that hold their key until they are redriven or discarded
 *   -DPOWER              start from any mixture of old and new words, and recover
 *
 * Add -DBUG=name, and the search must fail. bin/model-check has the options for each.
 *   HELP_CURSOR   a helper that finds the slot taken moves only the cursor
 *   GATE_STORE    the gate is moved by a plain store
 *   CURSOR_FIRST  the cursor moves before the gate
 *   NO_REPAIR     no housekeeper covers a death after a settle
 *   TOMBSTONE     a deleted entry counts as settled at once
 *   SKIP_OPEN     the cursor passes a deleted entry without closing its slot
 *   LINKS_ONLY    the housekeeper follows links forwards
 *   REDRIVE       a letter lets its key go on, and is redriven in place
 *   HOLD_GATE     other keys must drain past a letter held for ever: no slip, but the limit of gates
 *   OLD_SLOTS     recovery rebuilds gates and links, but keeps the slots
 *   OLD_GATES     recovery repairs the slots, but keeps the gates
 *   GATE_ONCE     the gate's CAS is not tried again
 *   NO_CLOSE      consumers go on during a restart
 *   NO_RENEW      a restart moves no slot
 *   BLIND_WAKE    whoever wakes a slot does not look at g after finding it
 *   ANY_EPOCH     a gate is raised whatever its epoch
 *   LATE_FLAG     a settler reads the gate after its CAS
 *   MID_LINE      a line is shortened from anywhere, and not from its head
 *   DROP_FIRST    a waiter is settled before the next stops waiting for it
 *   FIRST_FIRST   a restart withdraws the first slot first
 *   RUN_NO_GATE   a run does not raise the gate of an entry that its handler has kept
 *   RUN_BLIND     a run passes the gate without looking at the slots below
 */
#ifndef N
#define N 4
#endif
#ifndef KEYS
#define KEYS 1131
#endif
#ifndef CONSUMERS
#define CONSUMERS 2
#endif
#ifndef RELEASES
#define RELEASES 0
#endif
#ifndef DELETES
#define DELETES 0
#endif
#ifndef SHORTENS
#define SHORTENS 0
#endif
#ifndef MOVES
#define MOVES 0
#endif
#ifndef SETIDS
#define SETIDS 0
#endif
#ifndef DEATHS
#define DEATHS 0
#endif
#ifndef LETTERS
#define LETTERS 0
#endif

#define HELP_CURSOR 1
#define GATE_STORE 2
#define GATE_ONCE 3
#define CURSOR_FIRST 4
#define NO_REPAIR 5
#define TOMBSTONE 6
#define SKIP_OPEN 7
#define LINKS_ONLY 8
#define REDRIVE 9
#define HOLD_GATE 10
#define OLD_SLOTS 11
#define OLD_GATES 12
#define NO_CLOSE 13
#define NO_RENEW 14
#define BLIND_WAKE 15
#define ANY_EPOCH 16
#define LATE_FLAG 17
#define FIRST_FIRST 18
#define DROP_FIRST 19
#define MID_LINE 20
#define RUN_NO_GATE 21
#define RUN_BLIND 22
#ifndef BUG
#define BUG 0
#endif

/* A slot's word: a kind, and the owner of a PENDING entry or the predecessor of a WAITING one. */
#define FREE 0
#define PENDING 1
#define WAITING 2
#define DUE 3
#define HELD 4
#define DONE 5
#define WORD(kind, arg) ((kind) | (arg) << 3)
#define KIND(w) ((w) & 7)
#define ARG(w) ((w) >> 3)

/* A gate's word: the last entry that was admitted, a flag that it is known to be settled, and an epoch. */
#define FLAG 8
#define GATE_WORD(n, e) ((n) | (e) << 4)
#define LAST(g) ((g) & 7)
#define EPOCH(g) ((g) >> 4)
#define GATE(n) gate[key[n] / 3]

#define ME (_pid + 1)
#define FOUND found[_pid]
#define OPEN (!closed || BUG == NO_CLOSE)
#define CLEAR(g) (slot[g] == FREE || slot[g] == DONE || BUG == TOMBSTONE && deleted[g])
#define ANY(test, act) :: atomic { test(1) -> n = 1; act } :: atomic { test(2) -> n = 2; act } \
    :: atomic { test(3) -> n = 3; act } :: atomic { test(4) -> n = 4; act } :: atomic { N > 4 && test(5) -> n = 5; act }

byte cursor, epoch, gate[2], slot[7], link[6], key[6];   /* entries count from 1; a cursor of 0 is "not open yet" */
byte found[CONSUMERS + 1];                               /* the slot that each process has found, until it moves */
bool closed, earlier[7], skipped[6], deleted[6], stopped[CONSUMERS + 1];
bool locked, unreadable[6];                              /* unreadable: it was seen to be trimmed while it waited */
byte releases, deletes, moves, letters, letter;

/* The checks. The protocol never reads them. */
#define SETTLED(i) (slot[i] == DONE || skipped[i] && slot[i] == FREE \
    || deleted[i] && (KIND(slot[i]) != PENDING || BUG == TOMBSTONE))
#define BEGUN(j) (KIND(slot[j]) == PENDING && !(deleted[j] && BUG == TOMBSTONE) || slot[j] == DONE && !deleted[j])
#define OK(i, j) (j > N || key[i] != key[j] || !BEGUN(j) || SETTLED(i))
#define ORDER (OK(1,2) && OK(1,3) && OK(1,4) && OK(1,5) && OK(2,3) && OK(2,4) && OK(2,5) && OK(3,4) && OK(3,5) && OK(4,5))
#define OVER(i) (i > N || slot[i] == DONE || skipped[i] && slot[i] == FREE \
    || deleted[i] && (BUG == TOMBSTONE || BUG == SKIP_OPEN) || BUG == HOLD_GATE && letter && key[i] == key[letter])
#define DRAINED (OVER(1) && OVER(2) && OVER(3) && OVER(4) && OVER(5))

inline forget() { n = 0; g = 0; w = 0; e = 0; FOUND = 0 }
inline mayStop() { if :: skip :: _pid > 0 && _pid < CONSUMERS -> forget(); stopped[ME] = true; goto end fi }
inline advance() { if :: cursor == n && epoch == e -> cursor++ :: else fi }
inline move(s) { for (p : 0 .. CONSUMERS) { if :: found[p] == s -> found[p] = 0 :: else fi }; p = 0 }

inline wake(s, ahead) {
    if
    :: atomic { slot[s] == WORD(WAITING, ahead) -> FOUND = s }
       atomic { if :: CLEAR(ahead) || BUG == BLIND_WAKE :: else -> FOUND = 0 fi; mayStop() }
       atomic { if :: FOUND == s && slot[s] == WORD(WAITING, ahead) -> slot[s] = DUE :: else fi; FOUND = 0 }
    :: slot[s] != WORD(WAITING, ahead)
    fi
}

#define STILL (OPEN && cursor == n && epoch == e)
#define MISPLACED(g) (EPOCH(g) != e || LAST(g) >= n)
#define RAISABLE(g) ((EPOCH(g) == e || BUG == ANY_EPOCH) && LAST(g) < n)

inline findSlot() {
    atomic { w = slot[n]; FOUND = n }
    atomic { if :: STILL -> mayStop() :: else -> forget(); goto again fi }
}

inline raiseGate() {
    atomic { g = GATE(n); mayStop() }
    do
    :: w == DONE || !RAISABLE(g) -> break
    :: atomic { w != DONE && RAISABLE(g) ->
           if :: GATE(n) == g || BUG == GATE_STORE -> GATE(n) = GATE_WORD(n, EPOCH(g)) :: else fi;
           g = (BUG == GATE_ONCE -> GATE_WORD(n, e) : GATE(n)); mayStop() }    /* compare-and-exchange */
    od
}

inline admit() {
    findSlot();
    if
    :: w == FREE ->
       atomic {
           g = GATE(n);
           if
           :: MISPLACED(g) -> assert(closed || !STILL || slot[n] != FREE); forget(); goto again
           :: else
           fi
       }
       atomic { w = (deleted[n] -> DONE : FREE); if :: w == DONE && BUG == SKIP_OPEN -> goto pass :: else fi }
       atomic { w = (w == DONE -> DONE : (g & FLAG || CLEAR(LAST(g)) -> WORD(PENDING, ME) : WORD(WAITING, LAST(g)))); g = 0 }
       atomic {
           if
           :: slot[n] == FREE && FOUND == n -> slot[n] = w; earlier[n] = false; FOUND = 0; mayStop()
           :: else -> forget(); goto again
           fi
       }
    :: w != FREE && BUG == HELP_CURSOR -> goto pass
    :: atomic { else -> FOUND = 0 }
    fi;
    if
    :: KIND(w) == WAITING ->
       atomic { link[ARG(w)] = n; mayStop() }
       if :: CLEAR(ARG(w)) -> wake(n, ARG(w)) :: else fi
    :: else
    fi;
#if BUG == CURSOR_FIRST
    advance();
#endif
    raiseGate();
pass:
    atomic { advance(); forget(); mayStop() }
}

#define MINE(n) (slot[n] == WORD(PENDING, ME))

inline takeRun() {
    findSlot();
    do
    :: atomic { w == FREE && g + 1 < n && (CLEAR(g + 1) || BUG == RUN_BLIND) -> g++ }
    :: atomic { w == FREE && g + 1 == n -> g = 0; break }
    :: atomic { w == FREE && g == 0 && !MISPLACED(GATE(n)) && (GATE(n) & FLAG || LAST(GATE(n)) == 0) -> break }
    :: atomic { else -> forget(); goto again }
    od;
    atomic { if :: deleted[n] -> forget(); goto again :: else fi }
    atomic {
        if
        :: slot[n] == FREE && FOUND == n -> slot[n] = WORD(PENDING, ME); earlier[n] = false; mayStop()
        :: else -> forget(); goto again
        fi
    }
    if
    :: atomic { MINE(n) && FOUND == n -> slot[n] = DONE; w = DONE; FOUND = 0; mayStop() }
       atomic { g = link[n]; mayStop() }
       wake(g, n)
    :: atomic { w = (FOUND == n && slot[n] == DONE || BUG == RUN_NO_GATE -> DONE : FREE); FOUND = 0 }
    fi;
    raiseGate();
    atomic { advance(); forget(); mayStop() }
}

#define RELEASABLE(n) (MINE(n) && releases < RELEASES)
#define REJECTABLE(n) (MINE(n) && letters < LETTERS)
#define IS_DUE(n) (slot[n] == DUE && !unreadable[n])
#define FINISHED(n) (MINE(n) || slot[n] == DUE && deleted[n] || slot[n] == HELD && BUG != HOLD_GATE)

active [CONSUMERS] proctype consumer() {
    byte n, g, w, e;
again:
    skip;
end_idle:
    do
    :: atomic { OPEN && cursor > 0 && cursor <= N -> n = cursor; e = epoch } admit()
#ifdef RUNS
    :: atomic { OPEN && cursor > 0 && cursor <= N -> n = cursor; e = epoch } takeRun()
#endif
    ANY(IS_DUE, slot[n] = WORD(PENDING, ME); n = 0; mayStop())      /* a delete can come just after the look */
    ANY(RELEASABLE, releases++; slot[n] = DUE; n = 0; mayStop())
    ANY(REJECTABLE, letters++; letter = n; slot[n] = (BUG == REDRIVE -> DONE : HELD); n = 0; mayStop())
    :: if ANY(FINISHED, g = GATE(n); slot[n] = DONE; mayStop()) fi;
       atomic {
           g = (BUG == LATE_FLAG -> GATE(n) : g);
           if :: LAST(g) == n && GATE(n) == g -> GATE(n) = g | FLAG :: else fi;
           g = 0
       }
       atomic { g = link[n]; mayStop() }
       wake(g, n);
       atomic { forget(); mayStop() }
    od;
end:
    false
}

#define ABANDONED(n) (KIND(slot[n]) == PENDING && stopped[ARG(slot[n])])
#define SLOW(n) (KIND(slot[n]) == PENDING && releases < RELEASES)
#define STRANDED(n) (KIND(slot[n]) == WAITING && CLEAR(ARG(slot[n])) && BUG != NO_REPAIR \
    && (BUG != LINKS_ONLY || link[ARG(slot[n])] == n))

active proctype housekeeper() {
    byte n, g, w, e;
end:
    do
    ANY(ABANDONED, slot[n] = DUE; n = 0)
    ANY(SLOW, releases++; slot[n] = DUE; n = 0)
    :: if ANY(STRANDED, g = ARG(slot[n])) fi; wake(n, g); atomic { forget() }
    od
}

#define DELETABLE(n) (cursor > 0 && deletes < DELETES && !deleted[n])
#define MOVABLE(n) (n <= N && moves < MOVES)
#define LETTER(n) (letter == n && (slot[n] == HELD && BUG != HOLD_GATE || BUG == REDRIVE))

active proctype administrator() {
    byte n, p;
end:
    do
    ANY(DELETABLE, deletes++; deleted[n] = true; n = 0)                                 /* XDEL */
    ANY(DELETABLE, deletes++; do :: n > 0 -> deleted[n] = true; n-- :: else -> break od)  /* trim */
    ANY(MOVABLE, moves++; move(n); if :: link[n] = 0 :: skip fi; n = 0)
    ANY(LETTER, letter = 0; slot[n] = DUE; n = 0)                                       /* redrive */
    od
}

#define TRIMMED(n) (deleted[1] && (n < 2 || deleted[2]) && (n < 3 || deleted[3]) && (n < 4 || deleted[4]))
#define DROPPABLE(n) (KIND(slot[n]) == WAITING && TRIMMED(n))
#define OVERTAKES(n) (!locked && !closed && shortens < SHORTENS && n < cursor && KIND(slot[n]) == WAITING \
    && DROPPABLE(ARG(slot[n])) && (!DROPPABLE(ARG(slot[ARG(slot[n])])) || BUG == MID_LINE))

#if SHORTENS > 0
#define MAY_DIE if :: skip :: goto unlock fi
proctype shortener() {
    byte n, a, g, shortens;
end:
    if ANY(OVERTAKES, locked = true; shortens++; a = ARG(slot[n]); g = ARG(slot[a]); unreadable[a] = true) fi;
    if :: BUG == DROP_FIRST && slot[a] == WORD(WAITING, g) -> slot[a] = DONE :: else fi;
    atomic { if :: slot[n] == WORD(WAITING, a) -> slot[n] = WORD(WAITING, g); MAY_DIE :: else -> goto unlock fi }
    atomic { link[g] = n; MAY_DIE }
    if :: CLEAR(g) -> atomic { if :: slot[n] == WORD(WAITING, g) -> slot[n] = DUE :: else fi; MAY_DIE } :: else fi;
    atomic { if :: KIND(slot[a]) == WAITING -> slot[a] = DONE :: else fi }
unlock:
    atomic { locked = false; n = 0; a = 0; g = 0; goto end }
}
#endif

#define IN_PLACE 0
inline mayDie() { if :: skip :: deaths < DEATHS -> deaths++; target = IN_PLACE; last[0] = 0; last[1] = 0; goto restart fi }

active proctype setter() {
    byte n, p, target, last[2], setIds, deaths;
end:
    atomic { cursor > 0 && !locked && setIds < SETIDS -> setIds++; select (target : 1 .. N + 1); closed = true; mayDie() }
restart:
    n = (target != IN_PLACE && target < cursor -> target : cursor);
    do
    :: atomic { n <= N && BUG != NO_RENEW -> move(n); n++; mayDie() }
    :: else -> break
    od;
    atomic {
        if
        :: target == IN_PLACE ->
           target = cursor;
           do :: slot[target] != FREE && !earlier[target] -> target++ :: else -> break od
        :: else
        fi
    }
    atomic {
        epoch++; cursor = target;
        for (n : 1 .. N) { earlier[n] = true; skipped[n] = skipped[n] || n < target && slot[n] == FREE }
        n = (BUG == FIRST_FIRST -> target : N); mayDie()
    }
    do
    :: atomic { n >= target && n <= N ->
           if :: slot[n] != FREE -> move(n) :: else fi;     /* its next word has another stamp, which a CAS can tell */
           slot[n] = FREE; link[n] = 0; skipped[n] = false; n = (BUG == FIRST_FIRST -> n + 1 : n - 1); mayDie() }
    :: atomic { else -> n = 1; break }
    od;
    do
    :: atomic { n < target -> if :: !CLEAR(n) -> last[key[n] / 3] = n :: else fi; n++ }
    :: else -> break
    od;
    atomic { gate[0] = GATE_WORD(last[0], epoch); last[0] = 0; mayDie() }
    atomic { gate[1] = GATE_WORD(last[1], epoch); last[1] = 0 }
    atomic { closed = false; n = 0; target = 0; goto end }
}

active proctype openAndCheck() {
    byte n, g, from = 1;
    int keys = KEYS;
    atomic {
        for (n : 0 .. N - 1) { key[N - n] = keys % 10; keys = keys / 10 }
#ifdef POWER
        from = N + 1;
        for (n : 1 .. N) {
            g = GATE(n);
            if :: slot[n] = FREE :: slot[n] = WORD(PENDING, 1) :: slot[n] = DUE :: slot[n] = DONE :: g -> slot[n] = WORD(WAITING, g) fi;
            if :: slot[n] == FREE && from > N -> from = n :: else fi;
            if
            :: n >= from -> slot[n] = FREE
            :: else ->
               if
               :: !CLEAR(g) && BUG != OLD_SLOTS -> slot[n] = WORD(WAITING, g)
               :: CLEAR(g) && KIND(slot[n]) == WAITING -> slot[n] = DUE
               :: else
               fi;
               link[g] = (g -> n : 0); GATE(n) = n
            fi
        }
        if :: skip :: BUG == OLD_GATES -> gate[0] = 0; gate[1] = 0 fi;
#endif
#if SHORTENS > 0
        run shortener();
#endif
        cursor = from; n = 0; g = 0; from = 0
    }
    if
    :: atomic { !ORDER -> assert(false) }
    :: atomic { timeout -> assert(DRAINED) }
    fi
}
