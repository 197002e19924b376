package dev.millrace.cli.internal.migrate;

import dev.millrace.ConsumerGroup;
import dev.millrace.GroupSettings;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.internal.settings.Setting;
import dev.millrace.internal.settings.Settings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a migration did not carry: each kind, with the first few names. */
final class Leftovers {
    private static final int MOST_NAMES = 5;

    private final Map<String, List<String>> kinds = new LinkedHashMap<>();

    Leftovers(Side source, Side target, List<Name> patterns, Set<Name> copied) {
        for (Name pattern : patterns) {
            source.scan(
                    List.of("MATCH", pattern),
                    key -> note(!copied.contains(key) && Mark.streamOf(key).isEmpty(), "other keys", key));
            target.scan(
                    List.of("MATCH", Mark.keyOf(pattern)),
                    mark -> Mark.streamOf(mark)
                            .filter(key -> !copied.contains(key))
                            .map(key -> new StreamAt(target, key))
                            .filter(copy -> copy.type().equals("stream"))
                            .ifPresent(copy -> note(
                                    Mark.of(copy)
                                            .filter(found -> found.origin()
                                                    .place()
                                                    .equals(source.originOf(copy.key())
                                                            .place()))
                                            .isPresent(),
                                    "the removal of streams whose earlier copies were kept",
                                    copy.key())));
        }
        for (Name key : copied) {
            Answer original = new StreamAt(source, key).info();
            note(original.find("iids-tracked").filter(keys -> keys.number() > 0).isPresent(), "idempotency keys", key);
            if (source instanceof StoreSide own) {
                own.store()
                        .findStream(key)
                        .ifPresent(stream -> noteWhatRedisLacks(own.store(), stream, new StreamAt(target, key)));
            }
        }
    }

    private void noteWhatRedisLacks(StreamStore store, MappedStream stream, StreamAt copy) {
        Name key = stream.name();
        StreamSettings settings = stream.settings();
        StreamSettings held = StreamSettings.defaults();
        List<Long> idempotence = StreamAt.idempotence(copy.info());
        if (!idempotence.isEmpty()) {
            held = held.withIdempotenceWindow(Duration.ofSeconds(idempotence.get(0)))
                    .withIdempotenceKeys(idempotence.get(1).intValue());
        }
        differing(Settings.OF_STREAM, settings, held).forEach(name -> note(true, "the setting " + name, key));
        note(stream.scheduledCount() > 0, "scheduled entries", key);
        note(!stream.readers().isEmpty(), "the positions of readers and stages", key);
        note(stream.producers().stream().anyMatch(lane -> lane.lastAccepted() > 0), "producers' numbers", key);
        note(stream.producers().stream().anyMatch(lane -> lane.backlog() > 0), "entries that wait in lanes", key);
        for (ConsumerGroup group : stream.groups()) {
            String name = group.name() + "' of '" + key;
            differing(Settings.OF_GROUP, group.settings(), GroupSettings.defaults())
                    .forEach(setting -> note(true, "the group setting " + setting, name));
            boolean isSplit = group.shares().size() > 1
                    || group.shares().stream()
                            .anyMatch(share -> share.home()
                                    != store.cluster().orElseThrow().member());
            note(
                    (group.settings().orderBy().isPresent() && group.info().lag() > 0)
                            || (isSplit && group.info().lag() + group.info().pending() > 0),
                    "the position of a group that is ordered or on other machines, and has not caught up",
                    name);
            note(
                    copy.consumers(group.name()).containsKey(GroupCopy.KEEPER),
                    "the release of entries, which consumer " + GroupCopy.KEEPER + " holds for XAUTOCLAIM",
                    name);
        }
    }

    private static <S> Stream<String> differing(List<Setting<S>> known, S settings, S held) {
        return known.stream()
                .filter(setting ->
                        !setting.show().apply(settings).equals(setting.show().apply(held)))
                .map(Setting::name);
    }

    private void note(boolean isLeft, String kind, Object name) {
        if (isLeft) {
            List<String> names = kinds.computeIfAbsent(kind, first -> new ArrayList<>());
            if (names.size() <= MOST_NAMES && !names.contains("'" + name + "'")) {
                names.add(names.size() < MOST_NAMES ? "'" + name + "'" : "and more");
            }
        }
    }

    /** Empty if nothing was left. */
    String list() {
        return kinds.entrySet().stream()
                .map(kind -> "%s (%s)".formatted(kind.getKey(), String.join(", ", kind.getValue())))
                .collect(Collectors.joining("; "));
    }
}
