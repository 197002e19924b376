package dev.millrace.simulator.rewrite;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/** Small changes to one compiled method. Each names its place by the calls there, and throws if they are gone. */
final class Edits {
    private Edits() {}

    /** Leaves out every call whose name matches. They must return nothing. */
    static Consumer<MethodNode> skip(String callee) {
        return method -> {
            for (MethodInsnNode call : calls(method, callee)) {
                InsnList pops = new InsnList();
                if (call.getOpcode() != Opcodes.INVOKESTATIC) {
                    pops.add(new InsnNode(Opcodes.POP));
                }
                for (Type argument : Type.getArgumentTypes(call.desc)) {
                    pops.insert(new InsnNode(argument.getSize() == 2 ? Opcodes.POP2 : Opcodes.POP));
                }
                method.instructions.insertBefore(call, pops);
                method.instructions.remove(call);
            }
        };
    }

    /** Has the method return at once, with true if it returns anything. */
    static void doNothing(MethodNode method) {
        boolean answers = !Type.getReturnType(method.desc).equals(Type.VOID_TYPE);
        method.instructions.clear();
        method.tryCatchBlocks.clear();
        method.localVariables.clear();
        if (answers) {
            method.instructions.add(new InsnNode(Opcodes.ICONST_1));
        }
        method.instructions.add(new InsnNode(answers ? Opcodes.IRETURN : Opcodes.RETURN));
    }

    /** Moves the last line that calls {@code moved} to just before the first that calls {@code anchor}. */
    static Consumer<MethodNode> hoist(String moved, String anchor) {
        return method -> {
            List<MethodInsnNode> candidates = calls(method, moved);
            InsnList line = new InsnList();
            AbstractInsnNode next = startOfLine(candidates.get(candidates.size() - 1));
            while (!(next instanceof LabelNode)) {
                AbstractInsnNode instruction = next;
                next = next.getNext();
                method.instructions.remove(instruction);
                line.add(instruction);
            }
            method.instructions.insertBefore(startOfLine(calls(method, anchor).get(0)), line);
        };
    }

    /** Freezes the slot that {@code ChunkMover.copy} has read, before it writes the copy. */
    static void freezeFirst(MethodNode method) {
        MethodInsnNode firstWrite = calls(method, "setId").get(0);
        long frozen = 5;
        InsnList freeze = new InsnList();
        freeze.add(load(method, "chunk"));
        freeze.add(load(method, "slot"));
        freeze.add(load(method, "state"));
        freeze.add(new LdcInsnNode(frozen));
        freeze.add(new MethodInsnNode(Opcodes.INVOKEVIRTUAL, firstWrite.owner, "compareAndSetState", "(IJJ)Z"));
        freeze.add(new InsnNode(Opcodes.POP));
        method.instructions.insertBefore(startOfLine(firstWrite), freeze);
    }

    private static VarInsnNode load(MethodNode method, String variable) {
        return method.localVariables.stream()
                .filter(local -> local.name.equals(variable))
                .map(local -> new VarInsnNode(Type.getType(local.desc).getOpcode(Opcodes.ILOAD), local.index))
                .findFirst()
                .orElseThrow(() -> outdated(method.name, variable));
    }

    private static AbstractInsnNode startOfLine(AbstractInsnNode instruction) {
        AbstractInsnNode start = instruction;
        while (!(start.getPrevious() instanceof LineNumberNode || start.getPrevious() instanceof FrameNode)) {
            start = start.getPrevious();
        }
        return start;
    }

    private static List<MethodInsnNode> calls(MethodNode method, String callee) {
        List<MethodInsnNode> calls = new ArrayList<>();
        for (AbstractInsnNode instruction : method.instructions) {
            if (instruction instanceof MethodInsnNode call && call.name.matches(callee)) {
                calls.add(call);
            }
        }
        if (calls.isEmpty()) {
            throw outdated(method.name, callee);
        }
        return calls;
    }

    static IllegalStateException outdated(String place, String missing) {
        return new IllegalStateException("%s no longer has '%s', so a bug cannot be planted there. Update PlantedBug."
                .formatted(place, missing));
    }
}
