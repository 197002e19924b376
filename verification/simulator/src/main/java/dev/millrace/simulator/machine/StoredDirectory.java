package dev.millrace.simulator.machine;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One directory as the device has it, and the changes that have not been flushed. Any subset of those may survive. */
final class StoredDirectory implements Device.Node {
    private final Map<String, Device.Node> current = new TreeMap<>();
    private final List<Consumer<Map<String, Device.Node>>> unflushed = new ArrayList<>();
    private Map<String, Device.Node> stored = new TreeMap<>();

    Device.@Nullable Node find(String name) {
        return current.get(name);
    }

    /** A change survives whole or not at all. */
    void change(Consumer<Map<String, Device.Node>> change) {
        change.accept(current);
        unflushed.add(change);
    }

    void flush() {
        stored = new TreeMap<>(current);
        unflushed.clear();
    }

    Image afterPowerLoss(SplittableRandom random) {
        double survival = Device.survival(random);
        Map<String, Device.Node> names = new TreeMap<>(stored);
        for (Consumer<Map<String, Device.Node>> change : unflushed) {
            if (random.nextDouble() < survival) {
                change.accept(names);
            }
        }
        Image image = Image.empty();
        names.forEach((name, node) -> {
            if (node instanceof StoredFile file) {
                image.files().put(name, file.afterPowerLoss(random));
            } else if (node instanceof StoredDirectory directory) {
                image.directories().put(name, directory.afterPowerLoss(random));
            }
        });
        return image;
    }
}
