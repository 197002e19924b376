package dev.millrace.cluster.internal.state;

import dev.millrace.Name;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import java.util.NavigableSet;
import java.util.TreeSet;

/** A transaction that holds its keys until its steps have been made. Only its owner can read those. */
final class OpenTransaction {
    final NavigableSet<Name> keys = new TreeSet<>();
    byte[] steps = {};
    long stepsDone;
    long heardAtMillis;

    void save(PacketWriter snapshot) {
        snapshot.put(steps).put(stepsDone).put(heardAtMillis).put(keys.size());
        keys.forEach(snapshot::put);
    }

    static OpenTransaction load(PacketReader snapshot) {
        OpenTransaction open = new OpenTransaction();
        open.steps = snapshot.bytes();
        open.stepsDone = snapshot.number();
        open.heardAtMillis = snapshot.number();
        for (int left = snapshot.count(); left > 0; left--) {
            open.keys.add(snapshot.name());
        }
        return open;
    }
}
