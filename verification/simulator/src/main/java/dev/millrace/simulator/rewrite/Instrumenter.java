package dev.millrace.simulator.rewrite;

import dev.millrace.simulator.machine.FileHooks;
import dev.millrace.simulator.machine.Hooks;
import dev.millrace.simulator.machine.StandsIn;
import dev.millrace.simulator.machine.Surroundings;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/** Makes an engine class tell the machine of all it does to shared memory, files and locks, and ask it for time and chance. */
final class Instrumenter {
    private static final String HOOKS = Type.getInternalName(Hooks.class);
    private static final String LOCK_FILE = "dev/millrace/internal/offheap/kernel/LockFile";
    private static final String UNSAFE = "org/agrona/UnsafeApi";
    // An entry is built where nobody else looks, and one copy or word then shows it.
    private static final Pattern PRIVATE_STORES =
            Pattern.compile(".*/(ShortCopy|Checksum|NodeEncoder|Utf8|Shape|FieldReader)");
    private static final Pattern BUFFER = Pattern.compile("org/agrona/.*Buffer");
    private static final Pattern STORE =
            Pattern.compile("(put|set|add(?!ress)|compareAnd|getAnd|increment|decrement|propose).*");
    private static final Pattern ORDERED_LOAD = Pattern.compile("get.*(Volatile|Acquire)");
    private static final Pattern FILE_LOOK =
            Pattern.compile("exists|notExists|is[A-Z].*|read.*|size|getAttribute|getPosixFilePermissions|list");
    // These change nothing that the device keeps track of, or only what lies above the store.
    private static final Pattern FILE_HARMLESS =
            Pattern.compile("close|setAttribute|setPosixFilePermissions|createDirectories");
    private static final Map<String, MethodInsnNode> STAND_INS = standIns(FileHooks.class, Surroundings.class);

    private final MethodNode method;
    private final boolean storesPrivately;

    private Instrumenter(MethodNode method, String owner) {
        this.method = method;
        this.storesPrivately = PRIVATE_STORES.matcher(owner).matches();
    }

    static void instrument(ClassNode type) {
        if (type.name.startsWith(LOCK_FILE)) {
            // No actor may stop in its monitor, which killing the actor needs. Its callers take the step instead.
            return;
        }
        for (MethodNode method : type.methods) {
            Instrumenter instrumenter = new Instrumenter(method, type.name);
            for (AbstractInsnNode instruction : method.instructions.toArray()) {
                if (instruction instanceof MethodInsnNode call) {
                    instrumenter.instrument(call);
                }
            }
        }
    }

    private void instrument(MethodInsnNode call) {
        MethodInsnNode standIn = STAND_INS.get(keyOf(call));
        if (standIn != null) {
            method.instructions.set(call, standIn.clone(Map.of()));
        } else if (call.owner.equals(LOCK_FILE)) {
            instrumentLock(call);
        } else if (call.owner.equals(LOCK_FILE + "$Lock")) {
            precede(call, "step");
        } else if (call.owner.equals("java/nio/file/Files") || call.owner.equals("java/nio/channels/FileChannel")) {
            instrumentFile(call);
        } else if (BUFFER.matcher(call.owner).matches()) {
            if (STORE.matcher(call.name).matches()) {
                passReceiver(call, "store", "(Lorg/agrona/DirectBuffer;)V");
            } else if (ORDERED_LOAD.matcher(call.name).matches()) {
                precede(call, "look");
            }
        } else if (isRawStore(call)) {
            precede(call, "step");
        } else if (call.owner.equals(UNSAFE) && call.name.endsWith("Acquire")) {
            precede(call, "look");
        } else if (call.owner.endsWith("/AtomicCounter")
                && STORE.matcher(call.name).matches()) {
            precede(call, "step");
        }
    }

    /** A copy counts as one store, as it does through a buffer. */
    private boolean isRawStore(MethodInsnNode call) {
        return call.owner.equals(UNSAFE)
                ? !storesPrivately && STORE.matcher(call.name).matches()
                : !storesPrivately && call.owner.endsWith("/ShortCopy") && call.name.equals("copy");
    }

    private void instrumentLock(MethodInsnNode call) {
        switch (call.name) {
            case "open" -> passResult(call, "opened", "(Ljava/lang/AutoCloseable;)V");
            case "close" -> passReceiver(call, "closing", "(Ljava/lang/AutoCloseable;)V");
            default -> precede(call, "step");
        }
    }

    private void instrumentFile(MethodInsnNode call) {
        if (FILE_LOOK.matcher(call.name).matches()) {
            precede(call, "look");
        } else if (!FILE_HARMLESS.matcher(call.name).matches()) {
            method.instructions.insertBefore(call, new LdcInsnNode(call.owner + "." + call.name));
            method.instructions.insertBefore(call, hook("unknown", "(Ljava/lang/String;)V"));
        }
    }

    private void precede(MethodInsnNode call, String hook) {
        method.instructions.insertBefore(call, hook(hook, "()V"));
    }

    private void passResult(MethodInsnNode call, String hook, String descriptor) {
        method.instructions.insert(call, hook(hook, descriptor));
        method.instructions.insert(call, new InsnNode(Opcodes.DUP));
    }

    /** The receiver lies under the arguments, so they wait in spare locals meanwhile. */
    private void passReceiver(MethodInsnNode call, String hook, String descriptor) {
        InsnList code = new InsnList();
        code.add(new InsnNode(Opcodes.DUP));
        code.add(hook(hook, descriptor));
        int local = method.maxLocals;
        for (Type argument : Type.getArgumentTypes(call.desc)) {
            code.insert(new VarInsnNode(argument.getOpcode(Opcodes.ISTORE), local));
            code.add(new VarInsnNode(argument.getOpcode(Opcodes.ILOAD), local));
            local += argument.getSize();
        }
        method.instructions.insertBefore(call, code);
    }

    private static MethodInsnNode hook(String name, String descriptor) {
        return new MethodInsnNode(Opcodes.INVOKESTATIC, HOOKS, name, descriptor);
    }

    private static String keyOf(MethodInsnNode call) {
        String receiver = call.getOpcode() == Opcodes.INVOKESTATIC ? "" : "L" + call.owner + ";";
        return call.owner + "." + call.name + "(" + receiver + call.desc.substring(1, call.desc.indexOf(')') + 1);
    }

    private static Map<String, MethodInsnNode> standIns(Class<?>... holders) {
        Map<String, MethodInsnNode> standIns = new HashMap<>();
        for (Class<?> holder : holders) {
            for (Method method : holder.getMethods()) {
                StandsIn original = method.getAnnotation(StandsIn.class);
                if (original != null) {
                    String descriptor = Type.getMethodDescriptor(method);
                    String arguments = descriptor.substring(0, descriptor.indexOf(')') + 1);
                    standIns.put(
                            Type.getInternalName(original.value()) + "." + method.getName() + arguments,
                            new MethodInsnNode(
                                    Opcodes.INVOKESTATIC, Type.getInternalName(holder), method.getName(), descriptor));
                }
            }
        }
        return standIns;
    }
}
