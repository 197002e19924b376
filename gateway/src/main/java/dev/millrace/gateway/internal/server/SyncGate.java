package dev.millrace.gateway.internal.server;

import dev.millrace.StreamStore;
import dev.millrace.gateway.internal.dispatch.Log;
import dev.millrace.gateway.internal.dispatch.Workers;
import java.util.ArrayList;
import java.util.List;

/** Group commit: one sync runs at a time, and the next serves everyone who has asked since it began. */
final class SyncGate {
    interface Listener {
        void onSyncEnded(boolean succeeded);
    }

    private final StreamStore store;
    private final Workers workers;
    private List<Listener> waiting = new ArrayList<>();
    private boolean busy;

    SyncGate(StreamStore store, Workers workers) {
        this.store = store;
        this.workers = workers;
    }

    /** Calls back, in the order of asking, after a sync that began later than this call. */
    void afterNextSync(Listener listener) {
        waiting.add(listener);
        if (!busy) {
            busy = true;
            // As a task, so that the other connections that are readable now join in.
            workers.home().execute(this::startSync);
        }
    }

    private void startSync() {
        List<Listener> served = waiting;
        waiting = new ArrayList<>();
        workers.pool().execute(() -> {
            boolean succeeded = sync();
            workers.home().execute(() -> finish(served, succeeded));
        });
    }

    private boolean sync() {
        try {
            store.sync();
            return true;
        } catch (RuntimeException | Error failure) {
            Log.warn("A sync failed, so the clients that waited for it are dropped unanswered.", failure);
            return false;
        }
    }

    private void finish(List<Listener> served, boolean succeeded) {
        served.forEach(listener -> listener.onSyncEnded(succeeded));
        busy = !waiting.isEmpty();
        if (busy) {
            startSync();
        }
    }
}
