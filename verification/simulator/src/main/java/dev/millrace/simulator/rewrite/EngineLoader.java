package dev.millrace.simulator.rewrite;

import dev.millrace.simulator.Simulator;
import java.io.IOException;
import java.io.InputStream;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.tree.ClassNode;

/** Defines the engine's classes, rewritten, from the class path's own bytes, and beside them the code that drives them. */
public final class EngineLoader extends ClassLoader {
    private static final String SIMULATOR = "dev.millrace.simulator.";
    private static final Pattern DRIVER = Pattern.compile(Pattern.quote(SIMULATOR) + "(machine|model|scenario)\\..*");

    private final @Nullable PlantedBug bug;

    private EngineLoader(@Nullable PlantedBug bug) {
        super(EngineLoader.class.getClassLoader());
        this.bug = bug;
    }

    public static Simulator loadSimulator(@Nullable PlantedBug bug) {
        try {
            EngineLoader loader = new EngineLoader(bug);
            if (bug != null) {
                // Now, so that a bug that no longer fits the engine cannot pass for one that was caught.
                loader.loadClass(bug.className());
            }
            return loader.loadClass(SIMULATOR + "scenario.TrialRunner")
                    .asSubclass(Simulator.class)
                    .getConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Cannot load the engine for simulation.", e);
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        boolean isEngine = name.startsWith("dev.millrace.") && !name.startsWith(SIMULATOR);
        if (!isEngine && !DRIVER.matcher(name).matches()) {
            return super.loadClass(name, resolve);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) {
                return loaded;
            }
            byte[] bytes = isEngine ? rewrite(name, read(name)) : read(name);
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    private byte[] read(String name) throws ClassNotFoundException {
        try (InputStream source = getResourceAsStream(name.replace('.', '/') + ".class")) {
            if (source == null) {
                throw new ClassNotFoundException(name);
            }
            return source.readAllBytes();
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    private byte[] rewrite(String name, byte[] shipped) {
        ClassNode type = new ClassNode();
        new ClassReader(shipped).accept(type, 0);
        if (bug != null && bug.className().equals(name)) {
            bug.plantIn(type);
        }
        Instrumenter.instrument(type);
        // No edit adds a branch, so the frames stay as they are.
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        type.accept(writer);
        return writer.toByteArray();
    }
}
